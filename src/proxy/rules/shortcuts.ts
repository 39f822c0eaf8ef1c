// Proofs, from the rules themselves, that one trace answers for others. Where a proof fails, each is traced.
import { isDeepStrictEqual } from 'node:util';
import { isField, type Operand, type Statement } from '../../netfilter/rule.ts';
import type { BaseChain, Hook } from '../../netfilter/table.ts';
import { DESTINATION_NAT_PRIORITY } from '../../netfilter/trace/hook.ts';
import { jumpOf } from './own-chains.ts';

const MOST_CHAINS = 16;

const isMark = (operand: Operand): boolean => isField(operand.kind === 'bitwise' ? operand.of : operand, 'mark');

function needsOnlyMark(statement: Statement): boolean {
  if (statement.kind === 'range') return isMark(statement.of);
  if (statement.kind === 'set') return statement.field === 'mark' && isMark(statement.value);
  if (statement.kind === 'masquerade') return statement.port === undefined;
  return ['jump', 'goto', 'return', 'accept', 'continue', 'harmless'].includes(statement.kind);
}

/** Whether nothing but a packet's mark can decide its way through these chains and all that they lead to. */
export async function readsOnlyMark(bases: readonly BaseChain[]): Promise<boolean> {
  for (const { table, name } of bases) {
    const chains = new Set([name]);
    for (const chain of chains) {
      for (const rule of await table.rules(chain)) {
        if (!rule.statements.every(needsOnlyMark)) return false;
        if (chains.add(jumpOf(rule) ?? chain).size > MOST_CHAINS) return false;
      }
    }
  }
  return true;
}

/** Whether the node's own packets meet the same rules as those that arrive, up to the translation of their destination. */
export async function hooksAreAlike(bases: readonly BaseChain[]): Promise<boolean> {
  const onHook = async (hook: Hook): Promise<unknown[]> => {
    const chains = [];
    for (const { table, name, type, priority, policy } of bases.filter((base) => base.hook === hook)) {
      if (type !== 'nat' && priority > DESTINATION_NAT_PRIORITY) continue;
      chains.push({ table: table.name, type, priority, policy, rules: await table.rules(name) });
    }
    return chains;
  };
  return isDeepStrictEqual(await onHook('prerouting'), await onHook('output'));
}
