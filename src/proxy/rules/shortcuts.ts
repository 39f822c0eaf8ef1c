// A proof, from the rules themselves, that one trace answers for another. Where it fails, each is traced.
import { isDeepStrictEqual } from 'node:util';
import type { BaseChain, Hook } from '../../netfilter/table.ts';
import { DESTINATION_NAT_PRIORITY } from '../../netfilter/trace/hook.ts';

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
