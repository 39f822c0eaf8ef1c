// `check` with several --url.
import { type NodeStatus, type Report, statusOf } from '../model/finding.ts';
import { mapConcurrently } from '../lib/concurrency.ts';
import { messageOf, printable } from '../lib/text.ts';
import type { Target } from './remote-report.ts';
import { formatReport } from './text-report.ts';

/** One element of what `--output=json` prints. */
export type Answer = { readonly url: string } & ({ readonly report: Report } | { readonly error: string });

const MOST_AT_ONCE = 32;

/** The answers are in the order of the targets. One that fails does not stop the others. */
export function askAll(targets: readonly Target[], ask: (target: Target) => Promise<Report>): Promise<Answer[]> {
  return mapConcurrently(targets, MOST_AT_ONCE, (target) =>
    ask(target).then(
      (report): Answer => ({ url: target.name, report }),
      (error: unknown) => ({ url: target.name, error: printable(messageOf(error)) }),
    ),
  );
}

const statusOfAnswer = (answer: Answer): NodeStatus | 'unanswered' =>
  'report' in answer ? statusOf(answer.report.checks) : 'unanswered';

/** A node that is known to be broken outweighs one of which nothing is known. */
export function worstStatus(answers: readonly Answer[]): NodeStatus {
  const statuses = answers.map(statusOfAnswer);
  if (statuses.includes('failing')) return 'failing';
  return statuses.every((status) => status === 'ok') ? 'ok' : 'unknown';
}

const TALLIES = { failing: 'failing', unanswered: 'without an answer', unknown: 'undecided', ok: 'ok' };

export function formatAnswers(answers: readonly Answer[], colour: boolean): string {
  const sections = answers.map((answer) => {
    const body = 'report' in answer ? formatReport(answer.report, colour) : `${answer.error}\n`;
    return `==> ${printable(answer.url)} <==\n${body}`;
  });
  const statuses = answers.map(statusOfAnswer);
  const tallies = Object.entries(TALLIES).flatMap(([status, words]) => {
    const count = statuses.filter((each) => each === status).length;
    return count > 0 ? `${count} ${words}` : [];
  });
  return [...sections, `Asked ${answers.length} exporters: ${tallies.join(', ')}.\n`].join('\n');
}
