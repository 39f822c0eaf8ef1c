// A speed-up for long chains. It only passes over rules that cannot match, so it never changes a verdict.
import type { Bytes } from '../bytes.ts';
import type { Packet } from '../packet.ts';
import { requiredValue, type Rule } from '../rule.ts';

const WORTH_INDEXING = 32;

interface ChainIndex {
  /** By the one destination address and the one port that a rule asks for, or by either. All three differ in length. */
  readonly guarded: Map<Bytes, number[]>;
  readonly others: number[];
}

const indexes = new WeakMap<readonly Rule[], ChainIndex>();

function build(rules: readonly Rule[]): ChainIndex {
  const index: ChainIndex = { guarded: new Map(), others: [] };
  rules.forEach((rule, position) => {
    const guard = (requiredValue(rule, 'daddr') ?? '') + (requiredValue(rule, 'dport') ?? '');
    const positions = guard === '' ? index.others : index.guarded.get(guard);
    if (positions) positions.push(position);
    else index.guarded.set(guard, [position]);
  });
  indexes.set(rules, index);
  return index;
}

/** The positions of the rules that the packet may match, in order. Undefined stands for all of them. */
export function candidates(rules: readonly Rule[], { destination, destinationPort }: Packet): number[] | undefined {
  if (rules.length < WORTH_INDEXING || typeof destination !== 'string' || typeof destinationPort !== 'string')
    return undefined;
  const { guarded, others } = indexes.get(rules) ?? build(rules);
  const guards = [destination, destinationPort, destination + destinationPort];
  return others.concat(...guards.map((key) => guarded.get(key) ?? [])).sort((a, b) => a - b);
}
