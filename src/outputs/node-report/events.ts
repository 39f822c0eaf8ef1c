// Which Kubernetes Events to create, and how fast.
import { formatDuration, MINUTE } from '../../lib/duration.ts';
import type { Check } from '../../model/check.ts';
import type { Finding } from '../../model/finding.ts';
import { type NodeEvent, reasonOf } from '../../model/node-report.ts';
import { type Fault, LastingFaults, type Level } from './lasting-faults.ts';
import { describeFault, message } from './wording.ts';

const BURST = 10;
const ONE_MORE_EVERY_MS = 5 * MINUTE;
const MOST_WAITING = 10;

/** One Event when a fault has lasted, one if it becomes critical, and one when it ends. */
export class EventJudge {
  readonly #critical: LastingFaults;
  readonly #all: LastingFaults;
  readonly #announced = new Map<string, { level: Level; failedMs: number }>();

  constructor(checks: readonly Check[], recoveryMs: number) {
    this.#critical = new LastingFaults(checks, 'critical', recoveryMs);
    this.#all = new LastingFaults(checks, 'warning', recoveryMs);
  }

  /** Takes every assessment. */
  judge(findings: readonly Finding[], now: number): NodeEvent[] {
    const critical = this.#critical.update(findings, now);
    const faults = this.#all.update(findings, now);
    const events: NodeEvent[] = [];
    for (const { id, status, summary } of findings) {
      const find = (among: Fault[]): Fault | undefined => among.find(({ finding }) => finding.id === id);
      const [fault, announced] = [find(faults), this.#announced.get(id)];
      if (announced && !fault) {
        this.#announced.delete(id);
        const end = status === 'skipped' ? 'is no longer run' : 'passes again';
        const text = message(
          `The check ${id} ${end}, after failing for ${formatDuration(announced.failedMs)}.`,
          summary,
        );
        events.push({ type: 'Normal', reason: `${reasonOf(id)}Resolved`, message: text, at: now });
      }
      if (fault?.state !== 'failing') continue;
      if (announced) announced.failedMs = fault.failedMs;
      const level = find(critical)?.lasting ? 'critical' : 'warning';
      // A fault that has only now become critical waits to be announced as such.
      const due = level === 'critical' ? announced?.level !== level : fault.lasting && !announced && !find(critical);
      if (!due || fault.finding.causedBy?.some((cause) => this.#announced.has(cause))) continue;
      this.#announced.set(id, { level, failedMs: fault.failedMs });
      const text = message(level === 'critical' ? 'Critical:' : 'Warning:', describeFault(fault.finding));
      events.push({ type: 'Warning', reason: reasonOf(id), message: text, at: now });
    }
    return events;
  }
}

/** Holds Events back while the API server is away or they come too fast. The oldest give way, so the last word is true. */
export class EventQueue<Item> {
  #waiting: Item[] = [];
  /** When the allowance will be whole again. */
  #rechargedAt = -Infinity;

  add(items: readonly Item[]): void {
    this.#waiting = [...this.#waiting, ...items].slice(-MOST_WAITING);
  }

  next(now: number): Item | undefined {
    return this.#rechargedAt - now <= (BURST - 1) * ONE_MORE_EVERY_MS ? this.#waiting[0] : undefined;
  }

  sent(item: Item, now: number): void {
    this.#waiting = this.#waiting.filter((other) => other !== item);
    this.#rechargedAt = Math.max(this.#rechargedAt, now) + ONE_MORE_EVERY_MS;
  }
}
