// When a clean pass still holds, so that the kernel need not be read again.
import { LONGEST_PASS_MS, RESTING_INTERVALS } from '../../model/cpu-budget.ts';

/** A pass holds for as long as neither the rules' revision nor any Service has changed since before it began. */
export class Rest {
  private revision?: string;
  /** A commit takes its number just before its changes show, so this is when the revision was seen a second time. */
  private steadySince = Infinity;
  private passStartedAt = -Infinity;
  /** The revision has moved after standing still, although no Service had changed. Whoever acts on that clears it. */
  wasEdited = false;
  private readonly longestMs: number;

  constructor(intervalMs: number) {
    this.longestMs = Math.min(RESTING_INTERVALS * intervalMs, LONGEST_PASS_MS / 2);
  }

  /** Undefined where nothing cheap can vouch for the rules, and after a change in the API. */
  noteRevision(revision: string | undefined, now: number): void {
    const isSame = revision !== undefined && revision === this.revision;
    this.wasEdited ||= revision !== undefined && !isSame && this.steadySince < Infinity;
    this.steadySince = isSame ? Math.min(this.steadySince, now) : Infinity;
    this.revision = revision;
  }

  notePass(startedAt: number): void {
    this.passStartedAt = startedAt;
  }

  holds(now: number): boolean {
    return this.passStartedAt >= this.steadySince && now - this.passStartedAt < this.longestMs;
  }
}
