// Commands as the docs give them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandsIn, section, type Step } from '../../support/runbooks.ts';
import { REPO } from '../harness/index.ts';

/** The commands under a heading of a page in docs/. */
export function documented(page: string, heading: string): string[] {
  const parts = readFileSync(join(REPO, 'docs', page), 'utf8').split(/^## /m);
  const commands = commandsIn(parts.find((part) => part.startsWith(`${heading}\n`)) ?? '');
  if (commands.length === 0) throw new Error(`docs/${page} has no commands under "${heading}".`);
  return commands.map(({ line }) => line);
}

/** The commands of a runbook's step, without those for other modes than iptables. */
export function runbookStep(alert: string, step: Step): string[] {
  return commandsIn(section(alert, step))
    .filter(({ comment }) => !/^In .* mode/.test(comment) || comment.includes('iptables'))
    .map(({ line }) => line);
}
