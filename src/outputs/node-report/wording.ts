import type { Finding } from '../../model/finding.ts';
import { printable } from '../../lib/text.ts';

/** Every watcher of Nodes receives the condition, and an Event's message may have 1,024 bytes. */
const LONGEST_MESSAGE = 330;

export const message = (...sentences: (string | undefined)[]): string =>
  printable(sentences.filter(Boolean).join(' '), LONGEST_MESSAGE);

export const describeFault = ({ summary, details }: Finding): string => message(summary, details[0]);
