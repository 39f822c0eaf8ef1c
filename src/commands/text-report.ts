import { styleText } from 'node:util';
import { describeProxy, type FindingGroup, groupByCause, overall } from '../checks/findings.ts';
import type { Finding, Report } from '../model/finding.ts';
import { printable } from '../lib/text.ts';

const COLOURS = {
  critical: 'red',
  failing: 'red',
  warning: 'yellow',
  info: 'blue',
  unknown: 'magenta',
  ok: 'green',
  skipped: 'gray',
} as const;
const TAG_WIDTH = 10;

/** For a terminal. A report may come from another process, so its text is made printable again. */
export function formatReport(report: Report, colour: boolean): string {
  const paint = (tone: keyof typeof COLOURS, text: string): string =>
    colour && tone in COLOURS ? styleText(COLOURS[tone], text) : text;
  const idWidth = Math.max(...report.checks.map(({ id }) => id.length));

  function lines({ id, status, severity, summary, details, remedy }: Finding, cause?: Finding): string[] {
    if (status === 'ok' || status === 'skipped') {
      return [paint(status, status.padEnd(TAG_WIDTH)) + printable(`${id.padEnd(idWidth)}  ${summary}`)];
    }
    const tone = status === 'failing' ? severity : status;
    const body = [summary, ...details.map((detail) => `- ${detail}`), ...(remedy ? [`Fix: ${remedy}`] : [])];
    return [
      paint(tone, printable(tone).toUpperCase().padEnd(TAG_WIDTH)) +
        printable(cause ? `${id}, caused by ${cause.id}` : id),
      ...body.map((line) => ' '.repeat(TAG_WIDTH) + printable(line)),
      '',
    ];
  }

  const group = ({ finding, effects }: FindingGroup): string[] => [
    ...lines(finding),
    ...effects.flatMap((effect) => lines(effect, finding)).map((line) => line && ' '.repeat(TAG_WIDTH) + line),
  ];

  const { status, headline } = overall(report.checks);
  const title = `${printable(`${report.node} (${describeProxy(report)})`)}: ${paint(status, headline)}`;
  return `${[title, '', ...groupByCause(report.checks).flatMap(group)].join('\n')}\n`;
}
