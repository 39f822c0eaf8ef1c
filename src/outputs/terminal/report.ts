import {
  describeEvent,
  describeProxy,
  type FindingGroup,
  formatTime,
  groupByCause,
  howLong,
  tagOf,
} from '../../checks/findings.ts';
import { describeCoverage, describeVerdict } from '../../checks/headline.ts';
import type { CheckEvent } from '../../model/event.ts';
import { type Finding, needsAttention, type Report, statusOf } from '../../model/finding.ts';
import { printable } from '../../lib/text.ts';
import { paint } from './paint.ts';

const TAG_WIDTH = 10;

function countRest({ checks }: Report): string[] {
  const count = (wanted: Finding['status'], one: string, several: string): string[] => {
    const { length } = checks.filter(({ status }) => status === wanted);
    return length === 0 ? [] : [`${length} ${length === 1 ? one : several}`];
  };
  const counts = [...count('ok', 'check passes', 'checks pass'), ...count('skipped', 'is skipped', 'are skipped')];
  return counts.length > 0 ? [`${counts.join(', and ')}. Add --all to list them.`] : [];
}

/** For a terminal. A report may come from another process, so its text is made printable again. */
export function formatReport(report: Report, colour: boolean, listsAll = false): string {
  const idWidth = Math.max(...report.checks.map(({ id }) => id.length));

  function lines(finding: Finding, cause?: Finding): string[] {
    const { id, status, severity, summary, details, remedy } = finding;
    if (status === 'ok' || status === 'skipped') {
      return [paint(colour, status, status.padEnd(TAG_WIDTH)) + printable(`${id.padEnd(idWidth)}  ${summary}`)];
    }
    const tone = status === 'failing' ? severity : status;
    const body = [
      summary,
      ...details.map((detail) => `- ${detail}`),
      remedy && `Fix: ${remedy}`,
      howLong(finding, report),
    ].filter(Boolean);
    return [
      paint(colour, tone, printable(tone).toUpperCase().padEnd(TAG_WIDTH)) +
        printable(cause ? `${id}, caused by ${cause.id}` : id),
      ...body.map((line) => ' '.repeat(TAG_WIDTH) + printable(line)),
      '',
    ];
  }

  function group({ finding, effects }: FindingGroup): string[] {
    // A kube-proxy that is down leaves twenty checks undecided, which would push it off the screen.
    const folded = effects.filter(({ status, details }) => !listsAll && status === 'unknown' && details.length === 0);
    const names = printable(folded.map(({ id }) => id).join(', '));
    const below = [
      ...effects.filter((effect) => !folded.includes(effect)).flatMap((effect) => lines(effect, finding)),
      ...(names
        ? [`${paint(colour, 'unknown', 'UNKNOWN'.padEnd(TAG_WIDTH))}Undecided because of this: ${names}`, '']
        : []),
    ];
    return [...lines(finding), ...below.map((line) => line && ' '.repeat(TAG_WIDTH) + line)];
  }

  const eventLine = (event: CheckEvent): string =>
    `  ${printable(formatTime(event.time))}  ${paint(colour, tagOf(event), printable(tagOf(event)).padEnd(TAG_WIDTH))}` +
    printable(`${event.check}: ${describeEvent(event)}`);
  const events = report.events.map(eventLine);

  const verdict = paint(colour, statusOf(report.checks), describeVerdict(report.checks));
  const title =
    `${printable(`${report.node} (${describeProxy(report)})`)}: ${verdict} ${describeCoverage(report)}`.trimEnd();
  const body = [
    ...groupByCause(listsAll ? report.checks : report.checks.filter(needsAttention)).flatMap(group),
    ...(listsAll ? [] : countRest(report)),
    ...(events.length > 0 ? ['', 'Recent events, the newest first:', ...events] : []),
  ];
  return `${[title, '', ...body].join('\n')}\n`;
}
