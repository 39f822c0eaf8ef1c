// When to read the legacy iptables store again, which costs as much as it is large.
import { isDeepStrictEqual } from 'node:util';
import type { TableShape } from '../../io/kernel/rules/legacy.ts';
import { LONGEST_PASS_MS, SHARE_OF_CORE, timeToEarnMs, URGENCY, URGENT_CREDIT } from '../../model/cpu-budget.ts';

const READ_COST_MS = { fixed: 4, perEntry: 0.002 };

/** What can be seen of some tables without a survey. */
export interface LegacyLook {
  readonly shapes: readonly TableShape[];
  /** Of their contents. A large nat table has none, so a rule replaced there by another of its size goes unseen. */
  readonly digests: readonly number[];
  readonly at: number;
}

/** When kube-proxy last synced, and when that was last asked. */
export interface LastSync {
  readonly syncedAt: number;
  readonly sampledAt: number;
}

/**
 * What the last survey is worth. It `holds` while nothing changes. It is `kept` through changes that cannot undo it, and
 * is `outdated` by those that can, until there is CPU to repeat it. It is then `due`.
 */
export type Standing = 'holds' | 'kept' | 'outdated' | 'due';

const entriesOf = ({ shapes }: LegacyLook): number => shapes.reduce((sum, { entries }) => sum + entries, 0);
const builtInSizes = ({ shapes }: LegacyLook): number[] =>
  shapes.flatMap(({ hooks }) => hooks.map(({ first, policy }) => policy - first));
const looksAlike = (a: LegacyLook, b: LegacyLook): boolean =>
  isDeepStrictEqual([a.shapes, a.digests], [b.shapes, b.digests]);

const spacingMs = (look: LegacyLook): number =>
  timeToEarnMs(READ_COST_MS.fixed + entriesOf(look) * READ_COST_MS.perEntry, SHARE_OF_CORE.rules);

export class LegacySchedule {
  #surveyed?: LegacyLook;
  #seen?: LegacyLook;
  /** When the surveys so far will have been earned at `SHARE_OF_CORE`. */
  #paidAt = -Infinity;
  #isUrgent = false;
  /** The first change that no sync has followed, between the two looks that showed it. */
  #edit?: { readonly after: number; readonly before: number };

  standing(look: LegacyLook, sync: LastSync): Standing {
    const [surveyed, isEdited] = [this.#surveyed, this.#isEditedByAnother(look, sync)];
    this.#isUrgent = false;
    if (!surveyed) return 'due';
    if (looksAlike(look, surveyed)) return look.at - surveyed.at < LONGEST_PASS_MS ? 'holds' : 'due';

    const [sizes, sizesBefore] = [builtInSizes(look), builtInSizes(surveyed)];
    const hasLeapt = Math.abs(entriesOf(look) - entriesOf(surveyed)) >= entriesOf(surveyed) / 4;
    const mayBeDamaged = isEdited || hasLeapt || sizesBefore.some((size, index) => size > (sizes[index] ?? 0));
    // A built-in chain that has only grown has lost no hook, but may have got one back.
    this.#isUrgent = mayBeDamaged || !isDeepStrictEqual(sizes, sizesBefore);
    if (look.at + (this.#isUrgent ? URGENT_CREDIT : 0) * spacingMs(surveyed) >= this.#paidAt) return 'due';
    return mayBeDamaged ? 'outdated' : 'kept';
  }

  noteSurvey(look: LegacyLook): void {
    const spacing = spacingMs(look);
    // A debt that a larger table ran up is forgiven once the table has shrunk.
    const owedUntil = Math.min(Math.max(this.#paidAt, look.at), look.at + URGENT_CREDIT * spacing);
    this.#paidAt = owedUntil + spacing / (this.#isUrgent ? URGENCY : 1);
    [this.#surveyed, this.#edit] = [look, undefined];
  }

  /** Every sync writes anew the chains that a survey rests on, all but the built-in ones. */
  #isEditedByAnother(look: LegacyLook, { syncedAt, sampledAt }: LastSync): boolean {
    const seen = this.#seen ?? look;
    this.#seen = look;
    if (this.#edit && syncedAt >= this.#edit.after) this.#edit = undefined;
    if (!looksAlike(look, seen) && syncedAt < seen.at) this.#edit ??= { after: seen.at, before: look.at };
    return this.#edit !== undefined && sampledAt > this.#edit.before;
  }
}
