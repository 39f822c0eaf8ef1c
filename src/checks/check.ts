// All that a check's file needs to declare itself and give its result.
import type { Gap } from '../model/reading.ts';
import { type CheckResult, skipped, type Status, unknown } from '../model/check.ts';

export type { Check, CheckAlert, CheckResult, Severity, Status, ThresholdAlert } from '../model/check.ts';
export { failing, ok, skipped, unknown } from '../model/check.ts';
export type { Policy, View } from '../model/view.ts';

/** The result when facts that the check needs are not there. */
export function unread(what: string, gap: Gap): CheckResult {
  if (gap.state === 'disabled') return skipped('collector_off', `The collector for ${what} is turned off.`);
  return unknown(gap.state, `Could not read ${what}.`, gap.fix, [gap.why]);
}

export const NO_FAMILY = unknown(
  'no_family',
  'Nothing shows which address families this node uses.',
  "Set the exporter's NODE_IP from status.hostIP.",
);

export const STATUS_ORDER: readonly Status[] = ['failing', 'unknown', 'ok', 'skipped'];

/** Of one result for each family, the first with the worst status, with the details of all that share it. */
export function worstOf(results: readonly CheckResult[]): CheckResult {
  const [worst] = results.toSorted((a, b) => STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status));
  if (!worst) return NO_FAMILY;
  const details = results.filter(({ status }) => status === worst.status).flatMap((result) => result.details ?? []);
  return { ...worst, details: [...new Set(details)] };
}
