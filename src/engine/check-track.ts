import { MINUTE, SECOND } from '../lib/duration.ts';
import { SEVERITY_ORDER, type Severity, type Status } from '../model/check.ts';
import type { CheckEvent, CheckRecord } from '../model/event.ts';
import type { Finding } from '../model/finding.ts';

/** Each new wording of a cause is a new series, and a summary may count things that keep changing. */
const REWORD_AFTER_MS = 2 * MINUTE;

interface Fault {
  finding: Finding;
  cause: string;
  wordedAt: number;
  /** The time seen failing, with each severity or a worse one. */
  readonly failingMs: Record<Severity, number>;
}

const passes = (status: Status | undefined): boolean => status === 'ok' || status === 'skipped';
const isAtLeast = (severity: Severity, floor: Severity): boolean =>
  SEVERITY_ORDER.indexOf(severity) <= SEVERITY_ORDER.indexOf(floor);

/** One check's findings over time. `now` is `performance.now()`, and `time` is the node's clock in RFC 3339. */
export class CheckTrack {
  #last?: { finding: Finding; now: number; since: string };
  #fault?: Fault;
  #failures = 0;
  #failingMs = 0;
  #everDecided = false;

  constructor(private readonly id: string) {}

  /** Takes the newest finding, and gives the event if it is a change. */
  advance(finding: Finding, now: number, time: string): CheckEvent | undefined {
    const last = this.#last;
    if (last?.finding.status === 'failing') this.#addFailingTime(last.finding.severity, now - last.now);
    const event = this.#isChange(finding) ? this.#eventOf(finding, time) : undefined;
    if (finding.status === 'failing') this.#fail(finding, now);
    if (passes(finding.status)) this.#fault = undefined;
    this.#everDecided ||= finding.status !== 'unknown';
    this.#last = { finding, now, since: this.since(finding.status) ?? time };
    return event;
  }

  /** Since when the check has had this status, if it has it. */
  since(status: Status): string | undefined {
    return this.#last?.finding.status === status ? this.#last.since : undefined;
  }

  get record(): CheckRecord {
    const record = { id: this.id, failures: this.#failures, failingMs: this.#failingMs };
    if (!this.#fault) return record;
    const { finding, cause, failingMs } = this.#fault;
    const { severity, reason } = finding;
    return { ...record, fault: { severity, reason, cause, failingMs: failingMs[severity] } };
  }

  #isChange({ status, severity, reason }: Finding): boolean {
    const before = this.#last?.finding;
    if (status === 'failing')
      return before?.status !== status || before.reason !== reason || before.severity !== severity;
    // Most checks are unknown for a moment when the exporter starts.
    if (!this.#everDecided) return false;
    return passes(status) ? !passes(before?.status) : before?.status !== status;
  }

  #eventOf({ status, severity, reason, summary, services = [], causedBy }: Finding, time: string): CheckEvent {
    const previous = this.#last?.finding.status;
    const event = { time, check: this.id, status, previous, severity, reason, summary, services, causedBy };
    if (!this.#fault || !passes(status)) return event;
    const { finding, failingMs } = this.#fault;
    const failedForSeconds = Math.round(failingMs.info / SECOND);
    return { ...event, severity: finding.severity, services: finding.services ?? [], failedForSeconds };
  }

  #addFailingTime(severity: Severity, ms: number): void {
    this.#failingMs += ms;
    for (const floor of SEVERITY_ORDER)
      if (this.#fault && isAtLeast(severity, floor)) this.#fault.failingMs[floor] += ms;
  }

  #fail(finding: Finding, now: number): void {
    const worded = { finding, cause: finding.summary, wordedAt: now };
    const fault = this.#fault;
    if (!fault) {
      this.#failures++;
      this.#fault = { ...worded, failingMs: { critical: 0, warning: 0, info: 0 } };
      return;
    }
    for (const floor of SEVERITY_ORDER) if (!isAtLeast(finding.severity, floor)) fault.failingMs[floor] = 0;
    const isAnother = finding.reason !== fault.finding.reason || finding.severity !== fault.finding.severity;
    const mayReword = isAnother || now - fault.wordedAt >= REWORD_AFTER_MS;
    Object.assign(fault, finding.summary !== fault.cause && mayReword ? worded : { finding });
  }
}
