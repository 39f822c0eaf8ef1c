import { groupBy as groupsOf } from '../lib/group-by.ts';

/** The largest group comes first. */
export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  return [...groupsOf(items, keyOf).values()].sort((a, b) => b.length - a.length);
}

/** Leaves out what differs between nodes that have the same trouble: their names, and every word with a digit. */
export function gist(text: string, { node, pod = '' }: { node: string; pod?: string }): string {
  const own = [node, pod.slice(pod.indexOf('/') + 1)];
  return text.slice(0, 1000).replace(/[\w.:-]*\w/g, (word) => (/\d/.test(word) || own.includes(word) ? '#' : word));
}
