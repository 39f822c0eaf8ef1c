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
import { type Finding, type Report, statusOf } from '../../model/finding.ts';
import { printable } from '../../lib/text.ts';
import { paint } from './paint.ts';

const TAG_WIDTH = 10;

/** For a terminal. A report may come from another process, so its text is made printable again. */
export function formatReport(report: Report, colour: boolean): string {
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

  const group = ({ finding, effects }: FindingGroup): string[] => [
    ...lines(finding),
    ...effects.flatMap((effect) => lines(effect, finding)).map((line) => line && ' '.repeat(TAG_WIDTH) + line),
  ];

  const eventLine = (event: CheckEvent): string =>
    `  ${printable(formatTime(event.time))}  ${paint(colour, tagOf(event), printable(tagOf(event)).padEnd(TAG_WIDTH))}` +
    printable(`${event.check}: ${describeEvent(event)}`);
  const events = report.events.map(eventLine);

  const verdict = paint(colour, statusOf(report.checks), describeVerdict(report.checks));
  const title =
    `${printable(`${report.node} (${describeProxy(report)})`)}: ${verdict} ${describeCoverage(report)}`.trimEnd();
  const body = [
    ...groupByCause(report.checks).flatMap(group),
    ...(events.length > 0 ? ['', 'Recent events, the newest first:', ...events] : []),
  ];
  return `${[title, '', ...body].join('\n')}\n`;
}
