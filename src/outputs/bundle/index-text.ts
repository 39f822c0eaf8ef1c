import { EXPORTER_VERSION } from '../../lib/exporter-version.ts';
import { printable } from '../../lib/text.ts';
import type { BundleFile } from './contents.ts';
import { redact } from './redact.ts';

export interface Heading {
  readonly node: string;
  readonly time: Date;
  /** Sentences on where the files came from. */
  readonly sources: readonly string[];
}

export const isIncomplete = ({ cut, problems }: BundleFile): boolean => cut || problems.length > 0;

function stateOf(file: BundleFile): string {
  if (file.text.bytes > 0)
    return `${file.cut ? 'CUT' : isIncomplete(file) ? 'INCOMPLETE' : 'complete'}, ${file.text.bytes} bytes`;
  return isIncomplete(file) ? 'MISSING' : 'none';
}

function entry(file: BundleFile): string[] {
  const { part, problems, absent, cut, text } = file;
  const remarks = [
    ...problems.map((problem) => `Problem: ${problem}`),
    ...(cut ? [`${text.bytes > 0 ? 'Its end' : 'It'} was left out to fit --bundle.max-size`] : []),
    ...(absent ? [`There is no such file, because ${absent}`] : []),
  ];
  return [
    '',
    `${part.path} (${stateOf(file)})`,
    `  ${part.about}`,
    ...remarks.map((remark) => `  ${remark.replace(/\.?$/, '.')}`),
  ];
}

export function indexText({ node, time, sources }: Heading, files: readonly BundleFile[]): string {
  const lines = [
    `Node ${node}, at ${time.toISOString()}, written by kube-proxy-exporter ${EXPORTER_VERSION}.`,
    ...sources,
    'This archive holds no credentials. It does name addresses, interfaces and Services, and it may show the firewall.',
    ...files.flatMap(entry),
  ];
  return lines.map((line) => `${printable(redact(line))}\n`).join('');
}
