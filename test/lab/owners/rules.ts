import { createHash } from 'node:crypto';
import type { Host } from '../harness/index.ts';
import type { Family } from './families.ts';

const BUILT_IN = new Set(['PREROUTING', 'INPUT', 'FORWARD', 'OUTPUT', 'POSTROUTING']);

/** Each table's iptables commands, one a line. */
export type Tables = Partial<Record<'raw' | 'mangle' | 'nat' | 'filter', string>>;

export const comment = (text: string): string => `-m comment --comment "${text}"`;

/** A stable stand-in for the hashes in chain and link names. */
export const hashOf = (text: string, length: number): string =>
  createHash('sha256').update(text).digest('hex').slice(0, length);

/** One piece of text for each item, on lines of their own. */
export const each = <T>(items: readonly T[], write: (item: T) => string): string => items.map(write).join('\n');

/** Adds rules to the store that kube-proxy uses. Chains that are appended to are created; an empty one needs `-N`. */
export async function addRules(node: Host, family: Family, tables: Tables): Promise<void> {
  const input = each(Object.entries(tables), ([table, text]) => {
    const lines = text.split('\n').flatMap((line) => line.trim() || []);
    const chains = [...new Set(lines.map((line) => line.split(' ')[1]!))].filter((chain) => !BUILT_IN.has(chain));
    const rules = lines.filter((line) => !line.startsWith('-N'));
    return [`*${table}`, ...chains.map((chain) => `:${chain} - [0:0]`), ...rules, 'COMMIT\n'].join('\n');
  });
  await node.run([family.version === 4 ? 'iptables-restore' : 'ip6tables-restore', '--wait', '--noflush'], { input });
}

/** The rules of a program's own chains alone. Adding them again replaces those chains. */
export const withoutHooks = (tables: Tables): Tables =>
  Object.fromEntries(
    Object.entries(tables).map(([table, text]) => [table, text.replaceAll(/^ *-[AI] [A-Z]+ .*$/gm, '')]),
  );

export async function addIpset(node: Host, family: Family, name: string, type: string, members: string[]) {
  const input = `create ${name} ${type} family ${family.ipsetFamily}\nflush ${name}\n${each(members, (one) => `add ${name} ${one}`)}\n`;
  await node.run(['ipset', '-exist', 'restore'], { input });
}
