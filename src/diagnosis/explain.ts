// Answers one question of `explain`.
import type { ClusterCache } from '../model/cluster-cache.ts';
import { retryInterrupted } from '../io/kernel/netlink/socket.ts';
import { hostOf, familyIn } from '../lib/ip.ts';
import { printable } from '../lib/text.ts';
import type { ReadContext } from '../model/collector.ts';
import { BadQuestion, type ExplainedTrace, type Explanation } from '../model/explanation.ts';
import { addressBytes, addressText } from '../netfilter/bytes.ts';
import type { Origin } from '../netfilter/trace/trace.ts';
import { narrate } from './narrate.ts';
import type { Question } from './question.ts';
import type { Subject } from './subject.ts';
import { findSubjects, MOST_FRONTENDS } from './find-subjects.ts';
import { observe } from './observe.ts';
import { Seen } from './seen.ts';
import { walk } from './walk/walk.ts';
import { describeFailedConnections } from '../model/failed-connections.ts';
import { NodeTracer } from './node-tracer.ts';
import { gapFromError } from '../model/reading.ts';
import type { NodeOptions, Sources } from '../sources/sources.ts';

const MOST_ENDPOINTS = 1000;
const MOST_WALKED = 6;
const NO_SERVICES: Omit<Explanation, 'node' | 'target'> = {
  status: 'blocked',
  frontends: [],
  endpoints: [],
  traces: [],
  notes: [
    "No rule on this node leads to any Service's backends, so no Service can work here.",
    'Fix: Run check, which says whether the rules were removed or kube-proxy has not written them.',
  ],
};

/** One pod, and a local backend too, whose connections to its own Service turn back to it. */
async function somePods(tracer: NodeTracer, { frontend, endpoints }: Subject): Promise<Origin[]> {
  const origins = await tracer.origins(familyIn(frontend.address));
  const local = endpoints
    .filter((each) => each.local && each.state !== 'not ready')
    .map(({ address }) => addressBytes(hostOf(address)));
  const other = origins.pods().find(({ address }) => !local.includes(address));
  const backend = local[0] && frontend.kind ? await origins.at(local[0], addressBytes(frontend.address)) : undefined;
  return [...(other ? [other] : []), ...(backend?.kind === 'pod' ? [backend] : [])];
}

async function originsFor(tracer: NodeTracer, subject: Subject, { from, target }: Question): Promise<Origin[]> {
  const { address, kind } = subject.frontend;
  const [family, destination] = [familyIn(address), addressBytes(address)];
  const origins = await tracer.origins(family);
  const given = (origin: Origin | undefined): Origin[] => (origin ? [origin] : []);
  if (from === 'node') return [{ kind: 'node' }];
  if (from === 'outside') return given(await origins.outside(destination));
  if (from)
    return familyIn(from.address) === family ? given(await origins.at(addressBytes(from.address), destination)) : [];
  // Clients outside seldom have a route to a ClusterIP, and those inside seldom use anything else.
  const isExternal = (kind === 'NodePort' || kind === 'external') && !/^(127\.|::1$)/.test(address);
  const outside = isExternal ? given(await origins.outside(destination)) : [];
  if (isExternal && 'service' in target) return outside;
  return [{ kind: 'node' }, ...(await somePods(tracer, subject)), ...outside];
}

/** `cluster` holds the API server's Services, or says why they are not at hand. */
async function answer(
  question: Question,
  options: NodeOptions,
  sources: Sources,
  cluster: ClusterCache | string,
  context: ReadContext,
  patience: AbortSignal,
): Promise<Explanation> {
  const [{ paths, nodeName }, { prober }] = [options, sources];
  const node = printable(nodeName(), 253);
  const services = typeof cluster === 'string' ? undefined : cluster;
  const tracer = await NodeTracer.open(paths, context, { cluster: services });
  const all = await findSubjects(tracer, question, services);
  if (!all) return { node, target: question.text, ...NO_SERVICES };
  const subjects = all.slice(0, MOST_FRONTENDS);

  async function traceAll(): Promise<ExplainedTrace[]> {
    const traces: ExplainedTrace[] = [];
    for (const subject of subjects) {
      for (const origin of await originsFor(tracer, subject, question)) {
        const trace = await tracer.trace(subject, origin);
        const chosen = origin.kind === 'node' ? trace.branches[0]?.packet.connection?.original.source : undefined;
        const address = ('address' in origin ? origin.address : undefined) ?? chosen;
        traces.push(
          await narrate(
            trace,
            subject,
            {
              kind: origin.kind,
              address: typeof address === 'string' ? addressText(address) : '',
            },
            tracer.kernel,
          ),
        );
      }
    }
    return traces;
  }
  const notes: string[] = [];
  const observing = observe(subjects, question, tracer, prober).then(
    ({ sightings, complete }) => new Seen(sightings, complete),
    (error: unknown) => void notes.push(`Real connections were not looked at: ${gapFromError(error).why}.`),
  );
  const [predicted, seen] = await Promise.all([traceAll(), observing]);
  if (predicted.length === 0) {
    throw new BadQuestion(
      'not_found',
      'no such client can reach the target through this node: they have no address family in common.',
    );
  }

  const endpoints = new Map(subjects.flatMap((subject) => subject.endpoints).map((each) => [each.address, each]));
  const silent = seen?.silent.slice(0, MOST_WALKED) ?? [];
  const found = await walk(
    silent.map(({ way }) => way),
    tracer,
    options,
    sources,
    patience,
  );
  const diagnoses = new Map(silent.map((sighting, at) => [sighting, found[at]]));
  const traces = predicted.map((trace) => seen?.overrule(trace, diagnoses, endpoints) ?? trace);
  const failedConnections = seen?.failedConnections(endpoints);
  notes.push(...describeFailedConnections(failedConnections ?? []));
  if (subjects.some(({ frontend }) => !frontend.kind))
    notes.push(`No Service is known to have the address ${question.text}.`);
  if (typeof cluster === 'string')
    notes.push(`The endpoints are those in this node's rules, and their readiness is not known: ${cluster}.`);
  if (all.length > subjects.length)
    notes.push(`Only ${subjects.length} of ${all.length} frontends were traced. Name a port to see the others.`);
  const worst = (['blocked', 'depends'] as const).find((verdict) => traces.some((trace) => trace.verdict === verdict));
  return {
    node,
    target: question.text,
    status: worst ?? 'delivered',
    frontends: subjects.map(({ frontend }) => frontend),
    endpoints: [...endpoints.values()].slice(0, MOST_ENDPOINTS).map((each) => seen?.withCounts(each) ?? each),
    notes: notes.map((note) => printable(note)),
    failedConnections,
    traces,
  };
}

/** Probes end with `patience`. Throws `BadQuestion`, or as a collector does when the kernel cannot be read. */
export async function explain(
  question: Question,
  options: NodeOptions,
  sources: Sources,
  context: ReadContext,
  patience = context.signal,
): Promise<Explanation> {
  const { audit } = context.snapshot;
  const cluster = await sources.cluster?.current(context).then(
    ({ cache }) => cache,
    (error: unknown) => gapFromError(error).why,
  );
  const whyOff = audit.state === 'disabled' ? audit.why : 'the audit is off';
  return retryInterrupted(() => answer(question, options, sources, cluster ?? whyOff, context, patience));
}
