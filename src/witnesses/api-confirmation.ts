// A watch can be open and silent, and the kernel is then the one that is right. So a fault needs the API server's word.
import type { UnknownReason } from '../model/audit-facts.ts';
import type { Confirmation } from '../model/cluster-cache.ts';

const MOST_ASKED = 3;
/** A fault that stands is confirmed again after this many graces. Until then, further Services join it unasked. */
const LASTS_GRACES = 5;

export const STALE_VIEW: UnknownReason = {
  reason: 'stale_view',
  summary: "The exporter's own watch has fallen behind the API server, so it will list the Services again.",
};

/** The first few, which are all that the API server is asked about. */
export function sampleOf(services: readonly string[]): string[] {
  return [...new Set(services)].slice(0, MOST_ASKED);
}

export class ApiConfirmation {
  #confirmedAt = -Infinity;
  #question?: string[];

  holds(graceMs: number, now: number): boolean {
    return now - this.#confirmedAt < LASTS_GRACES * graceMs;
  }

  note({ current }: Confirmation, now: number): void {
    this.#confirmedAt = current ? now : -Infinity;
  }

  /** The suspects that stand. Undefined if the API server must be asked first: see `takeQuestion`. */
  sift<Suspect extends { readonly service: string }>(
    suspects: Suspect[],
    answer: Confirmation | undefined,
    graceMs: number,
    now: number,
  ): { standing: Suspect[]; unknownReason?: UnknownReason } | undefined {
    if (answer) this.note(answer, now);
    if (suspects.length === 0) this.#confirmedAt = -Infinity;
    if (answer && !answer.current)
      return { standing: suspects.filter(({ service }) => answer.agreed.includes(service)), unknownReason: STALE_VIEW };
    if (answer || suspects.length === 0 || this.holds(graceMs, now)) return { standing: suspects };
    this.#question = sampleOf(suspects.map(({ service }) => service));
    return undefined;
  }

  /** The Services that the next sample is to ask about, if any. */
  takeQuestion(): string[] | undefined {
    const question = this.#question;
    this.#question = undefined;
    return question;
  }
}
