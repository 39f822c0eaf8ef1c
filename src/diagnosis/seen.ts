// Sets what real connections did against what the traces predict.
import { MINUTE } from '../lib/duration.ts';
import { groupBy } from '../lib/group-by.ts';
import { listSome } from '../lib/text.ts';
import type { ExplainedEndpoint, ExplainedTrace } from '../model/explanation.ts';
import type { FailedConnections } from '../model/failed-connections.ts';

/** For each outcome. */
const MOST_BACKENDS = 100;
/** One lost handshake is chance. */
const FAILURES_OF_NOTE = 2;
/** Older failures may have been repaired since. */
const FRESH_MS = MINUTE;

type OriginKind = ExplainedTrace['origin']['kind'];

/** One connection to a backend. */
export interface Sighting {
  readonly backend: string;
  readonly origin: OriginKind;
  readonly outcome: 'answered' | FailedConnections['outcome'];
  readonly ageMs: number;
  /** It is still open, and so may have begun long before its last packet. */
  readonly isOpen?: boolean;
}

/** What a probe of a silent backend's node showed. */
export interface NodeFinding {
  readonly result: 'reached' | 'unreached' | 'unknown';
  /** `node worker-2`, or `its node`. */
  readonly node: string;
  readonly hostAnswers?: boolean;
}

function isSilent(some: readonly Sighting[]): boolean {
  const failures = some.filter(({ outcome }) => outcome === 'unanswered');
  const answers = some.filter(({ outcome }) => outcome !== 'unanswered');
  const openOnesCount = answers.filter(({ isOpen }) => isOpen).length >= failures.length;
  const lastAnswerMs = answers.reduce(
    (least, { isOpen, ageMs }) => (!isOpen || openOnesCount ? Math.min(least, ageMs) : least),
    Infinity,
  );
  const since = failures.filter(({ ageMs }) => ageMs < lastAnswerMs);
  return since.length >= FAILURES_OF_NOTE && since.some(({ ageMs }) => ageMs <= FRESH_MS);
}

/** The findings have the same result. */
function causeOf(backends: readonly string[], findings: readonly NodeFinding[]): { reason: string; fix: string } {
  const silence = `Real connections to ${listSome(backends)} get no answer`;
  const nodes = [...new Set(findings.map(({ node }) => node))];
  const [names, result] = [listSome(nodes), findings[0]?.result];
  if (result === 'reached') {
    const reached =
      nodes.length > 1 ? `Each of ${names} is reached` : `${names[0]?.toUpperCase()}${names.slice(1)} is reached`;
    const reason = `${silence}. ${reached}, and the pod or a NetworkPolicy does not answer.`;
    return { reason, fix: 'Check those pods, and the NetworkPolicies that select them.' };
  }
  if (result === 'unknown')
    return {
      reason: `${silence}, and no probe can tell whether the network or the backend is the cause.`,
      fix: 'Check that backend, its NetworkPolicy and the network on the way to it.',
    };
  const hostsAnswer = findings.every(({ hostAnswers }) => hostAnswers);
  const own = hostsAnswer ? ', although the host network does reach there' : '';
  return {
    reason: `${silence}, and neither do probes: the network does not reach the pods on ${names}${own}.`,
    fix: hostsAnswer
      ? "Check the CNI's pods on both sides, their routes, and any firewall or security group between them."
      : 'Check that the other node is up, and then the network between the two.',
  };
}

export class Seen {
  readonly #byBackend: ReadonlyMap<string, Sighting[]>;

  constructor(
    sightings: readonly Sighting[],
    /** Without every answer, no silence is certain. */
    private readonly complete: boolean,
  ) {
    this.#byBackend = groupBy(sightings, ({ backend }) => backend);
  }

  get silentBackends(): string[] {
    const origins = ['node', 'pod', 'outside'] as const;
    return [...this.#byBackend.keys()].filter((backend) => origins.some((origin) => this.#isSilent(backend, origin)));
  }

  withCounts(endpoint: ExplainedEndpoint): ExplainedEndpoint {
    const [answered, unanswered] = [
      this.#count(endpoint.address, 'answered'),
      this.#count(endpoint.address, 'unanswered'),
    ];
    return { ...endpoint, connections: { answered, unanswered } };
  }

  failedConnections(endpoints: ReadonlyMap<string, ExplainedEndpoint>): FailedConnections[] {
    return (['refused', 'unanswered'] as const).flatMap((outcome) =>
      [...this.#byBackend.keys()]
        .map((backend) => ({
          backend,
          local: endpoints.get(backend)?.local ?? false,
          outcome,
          count: this.#count(backend, outcome),
        }))
        .filter(({ count }) => count > 0)
        .sort((a, b) => b.count - a.count)
        .slice(0, MOST_BACKENDS),
    );
  }

  /** A trace ends at the node's edge, so what happened beyond it decides. `nodes` has an entry for each silent backend. */
  overrule(trace: ExplainedTrace, nodes: ReadonlyMap<string, NodeFinding>): ExplainedTrace {
    const { kind } = trace.origin;
    const isUntried = (backend: string): boolean =>
      !this.#byBackend.get(backend)?.some(({ origin }) => origin === kind);
    const silent = trace.backends.filter(
      (backend) => this.#isSilent(backend, kind) || (nodes.get(backend)?.result === 'unreached' && isUntried(backend)),
    );
    const findings = silent.flatMap((backend) => nodes.get(backend) ?? []);
    const worst =
      findings.find(({ result }) => result === 'unreached') ??
      findings.find(({ result }) => result === 'reached') ??
      findings[0];
    if (trace.verdict === 'blocked' || !worst) return trace;
    const alike = silent.filter((backend) => nodes.get(backend)?.result === worst.result);
    const { reason, fix } = causeOf(
      alike,
      findings.filter(({ result }) => result === worst.result),
    );
    const others = silent.filter((backend) => !alike.includes(backend));
    const more = others.length > 0 ? ` Those to ${listSome(others)} get none either.` : '';
    return { ...trace, verdict: 'blocked', reason: reason + more, fix };
  }

  #count(backend: string, outcome: Sighting['outcome']): number {
    return this.#byBackend.get(backend)?.filter((each) => each.outcome === outcome).length ?? 0;
  }

  #isSilent(backend: string, kind: OriginKind): boolean {
    return this.complete && isSilent(this.#byBackend.get(backend)?.filter(({ origin }) => origin === kind) ?? []);
  }
}
