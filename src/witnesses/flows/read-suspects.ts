// Asks the rules, the neighbour table and the API server about connections that look like a fault.
import { NodeTracer } from '../../diagnosis/node-tracer.ts';
import { readNeighbours } from '../../io/kernel/neighbours.ts';
import type { KernelPaths } from '../../io/kernel/procfs.ts';
import { getRoute } from '../../io/kernel/routes.ts';
import { hostOf } from '../../lib/ip.ts';
import type { ReadContext } from '../../model/collector.ts';
import { type FrontendKey, parseFrontendKey } from '../../model/frontend.ts';
import { addressBytes, addressText } from '../../lib/cidrs.ts';
import { stepsOf } from '../../netfilter/trace/branch.ts';
import type { NodeOptions, Sources } from '../../sources/sources.ts';
import type { Connections } from './connections.ts';
import type { Question, RulesSample } from './judge.ts';
import { programmedServices } from './read-services.ts';

const MOST_TRACED = 5;

/** Those whose replies a rule keeps out of conntrack, so that they only look unanswered. */
async function untrackedAmong(
  some: readonly Connections[],
  paths: KernelPaths,
  context: ReadContext,
): Promise<Set<FrontendKey>> {
  const untracked = new Set<FrontendKey>();
  let tracer: NodeTracer | undefined;
  for (const { frontend: key, source, backend } of some.slice(0, MOST_TRACED)) {
    const { family, protocol, address = '', port } = parseFrontendKey(key);
    tracer ??= await NodeTracer.open(paths, context, {});
    const origin = await (await tracer.origins(family)).at(addressBytes(source), addressBytes(address));
    const trace = origin && (await tracer.trace(await tracer.subject({ protocol, address, port }, [backend]), origin));
    const steps = trace?.branches.flatMap(stepsOf) ?? [];
    if (steps.some((step) => step.kind === 'rule' && step.effect === 'notrack')) untracked.add(key);
  }
  return untracked;
}

async function unresolvedAmong(backends: readonly string[], signal: AbortSignal): Promise<string[]> {
  const hops = new Set<string>();
  for (const host of backends.map(hostOf)) {
    const route = await getRoute({ destination: addressBytes(host) }, signal);
    hops.add(route.type === 'unicast' && route.gateway ? addressText(route.gateway) : host);
  }
  return (hops.size > 0 ? await readNeighbours(signal) : [])
    .filter(({ address, state }) => hops.has(address) && (state === 'failed' || state === 'incomplete'))
    .map(({ address }) => address);
}

export async function readSuspects(
  { suspects, frontends }: Question,
  { paths, nodeName }: NodeOptions,
  { cluster }: Sources,
  context: ReadContext,
): Promise<RulesSample> {
  const { signal, history, snapshot } = context;
  const api = suspects.flatMap(({ path }) => (path.scope === 'api' ? path.backends : []));
  const untranslated = suspects.flatMap(({ connections }) => connections.find(({ translated }) => !translated) ?? []);
  const seemsToAnswer = snapshot.kubeproxy.state === 'ok' && !history.run?.api.streaks.outage;
  return {
    programmed: await programmedServices(paths, frontends, await cluster?.cacheIfCurrent(context), context),
    apiAnswers:
      api.length > 0 &&
      (cluster ? (await cluster.nodeNamed(nodeName(), signal)) !== undefined : seemsToAnswer && 'probably'),
    untracked: await untrackedAmong(untranslated, paths, context),
    unresolved: await unresolvedAmong(api, signal),
  };
}
