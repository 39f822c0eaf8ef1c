import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const RUNBOOKS = join(import.meta.dirname, '../../docs/runbooks');

export const runbook = (alert: string) => readFileSync(join(RUNBOOKS, `${alert}.md`), 'utf8');

export interface Command {
  line: string;
  /** The comment above it, such as "In nftables mode". */
  comment: string;
}

/** The lines of the shell blocks in a piece of Markdown. */
export function commandsIn(markdown: string): Command[] {
  return [...markdown.matchAll(/```sh\n(.*?)\n```/gs)].flatMap(([, block]) => {
    let comment = '';
    return block!.split('\n').flatMap((line) => {
      if (!line.startsWith('#')) return { line, comment };
      comment = line.slice(2);
      return [];
    });
  });
}

export type Step = 'Meaning' | 'Impact' | 'Confirm' | 'Fix' | 'Verify';

/** The text under one of a runbook's headings. */
export function section(alert: string, step: Step): string {
  const text = runbook(alert)
    .split(/^## /m)
    .find((part) => part.startsWith(`${step}\n`));
  if (!text) throw new Error(`The runbook of ${alert} has no ${step} step.`);
  return text;
}

export const confirmingCommands = (alert: string) => commandsIn(section(alert, 'Confirm'));
