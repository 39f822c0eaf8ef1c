import type { Alert } from './alert.ts';
import { conditionRecordings, TRUE, TRUE_MEANING } from './conditions.ts';
import { ALERTS } from './pack.ts';
import { RECORDINGS } from './records.ts';

const row = (...cells: string[]): string => `| ${cells.join(' | ')} |`;
const table = (heads: string[], rows: string[]): string =>
  [row(...heads), row(...heads.map(() => '---')), ...rows].join('\n');

function thresholdOf({ threshold, unit, nodes }: Alert): string {
  if (threshold === undefined) return '';
  const withUnit = unit === 'seconds' || unit === 'minutes' ? `${threshold} ${unit}` : String(threshold);
  return nodes ? `${withUnit}; \`nodes\`: ${nodes}` : withUnit;
}

function alertRow(alert: Alert): string {
  return row(
    `[${alert.name}](../runbooks/${alert.name}.md)`,
    alert.severity,
    alert.for,
    thresholdOf(alert),
    alert.firesWhen,
  );
}

export function reference(): string {
  const recordings = [...RECORDINGS, { record: TRUE, meaning: TRUE_MEANING }, ...conditionRecordings(ALERTS)];
  return `# Alert reference

Generated from \`alerts/src\`. Each name leads to its runbook. [Routing](../routing.md) shows how to change these defaults.
A critical alert that follows a check, or other alerts, is a warning with \`degree="mild"\` while they are only warnings.

${table(['Alert', 'Severity', '`for`', 'Threshold', 'Fires when'], ALERTS.map(alertRow))}

## Recording rules

${table(
  ['Series', 'Meaning'],
  recordings.map(({ record, meaning }) => row(`\`${record}\``, meaning)),
)}
`;
}
