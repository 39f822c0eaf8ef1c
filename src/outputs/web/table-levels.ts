import { factsOf } from '../../model/reading.ts';
import type { Snapshot } from '../../model/snapshot.ts';

export interface TableLevel {
  readonly name: string;
  readonly entries: number;
  readonly limit: number;
}

function level(name: string, { entries, limit }: { entries?: number; limit?: number } = {}): TableLevel[] {
  // A limit of 0 means that there is none.
  return entries !== undefined && limit ? [{ name, entries, limit }] : [];
}

/** How full the kernel's tables are. Of kube-proxy's ipsets, only the fullest is given. */
export function tableLevels(snapshot: Snapshot): TableLevel[] {
  const sets = (factsOf(snapshot.ipset)?.own ?? []).flatMap((set) => level(`ipset ${set.name}`, set));
  return [
    ...level('conntrack', factsOf(snapshot.conntrack)),
    ...Object.entries(factsOf(snapshot.neighbour) ?? {}).flatMap(([family, table]) =>
      level(`${family} neighbours`, table),
    ),
    ...sets.toSorted((a, b) => b.entries / b.limit - a.entries / a.limit).slice(0, 1),
  ];
}
