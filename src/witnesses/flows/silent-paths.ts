// Decides when unanswered connections are the node's trouble, and not an application's or a NetworkPolicy's.
import { type FrontendKey, parseFrontendKey } from '../../model/frontend.ts';
import type { FlowOrigin, SilentPath } from '../../model/service-flow-facts.ts';
import { Lasting } from '../lasting.ts';

/** Where a backend on another node is, as seen from this one. */
export interface Remote {
  /** Its node, or else its subnet. */
  readonly peer: string;
  readonly link: string;
  /** Reached without a gateway. Other nodes' own addresses usually are, and their pods are not. */
  readonly onLink: boolean;
}

/** The connections from one source, through one frontend, to one backend. */
export interface Connections {
  readonly origin: FlowOrigin;
  readonly source: string;
  readonly frontend: FrontendKey;
  /** `ip:port`. */
  readonly backend: string;
  /** Absent for a backend on this node. */
  readonly remote?: Remote;
  /** When the newest began, or was seen to be answered. */
  readonly at: number;
  readonly count: number;
  readonly leavesAs: string;
}

/** A path that has been silent for long enough. Its flows have yet to be compared with the rules. */
export interface Suspect {
  readonly scope: SilentPath['scope'];
  readonly origin: FlowOrigin;
  readonly remote: Remote;
  readonly unanswered: readonly Connections[];
}

/** What the rules say of a frontend. */
export interface ProgrammedService {
  readonly name: string;
  readonly backends: readonly string[];
}

/** Two applications can hang at once. Three that do, with nothing else answering, are worth a page. */
const SERVICES_FOR_ISOLATION = 3;
const SCOPES = ['origin', 'peer'] as const;

function pathOf(scope: Suspect['scope'], { origin, frontend, remote }: Connections): string | undefined {
  if (!remote) return undefined;
  const { family } = parseFrontendKey(frontend);
  return [origin, family, remote.link, remote.onLink, scope === 'peer' ? remote.peer : ''].join(' ');
}

const clientOf = ({ source, frontend }: Connections): string => `${source} ${frontend}`;

export const spansFrontends = (connections: readonly Connections[]): boolean =>
  connections.some(({ frontend }) => frontend !== connections[0]?.frontend);

/** Times the silence of each path, from one round to the next. It remembers only what bears on unanswered flows. */
export class PathWatch {
  /** By path, and by client. */
  #answeredAt = new Map<string, number>();
  /** By path and frontend. */
  readonly #silence = new Lasting();
  readonly #remoteAnsweredAt = { onLink: -Infinity, routed: -Infinity };

  constructor(
    /** How long a path must be silent. */
    private readonly holdMs: number,
    /** How long an answer elsewhere counts as recent. */
    private readonly recentMs = holdMs,
  ) {}

  /** Something is silent now, whether or not for long enough. */
  get isTiming(): boolean {
    return this.#silence.isTiming;
  }

  /** `answered` holds the connections that are new since the last round. Returns the widest paths first. */
  round(unanswered: readonly Connections[], answered: readonly Connections[], now: number): Suspect[] {
    this.#noteAnswers(unanswered, answered);
    const silentForMs = this.#silence.round(now);
    const suspects = new Map<string, Suspect & { unanswered: Connections[] }>();
    for (const scope of SCOPES) {
      for (const each of unanswered) {
        const { origin, remote } = each;
        const path = pathOf(scope, each);
        const answeredAt = this.#answeredAt.get(path ?? '') ?? -Infinity;
        // An entry stays for two minutes after its path has been repaired.
        if (!path || !remote || each.at <= answeredAt) continue;
        if (Math.min(silentForMs(`${path} ${each.frontend}`), now - answeredAt) < this.holdMs) continue;
        const suspect = suspects.get(path) ?? { scope, origin, remote, unanswered: [] };
        suspects.set(path, suspect);
        suspect.unanswered.push(each);
      }
    }
    return [...suspects.values()].filter((suspect) => spansFrontends(suspect.unanswered));
  }

  /**
   * The suspects that no NetworkPolicy can account for. A policy treats all of a Service's pods alike, so these are the
   * ones whose clients were answered by other backends of the same Services.
   */
  beyondPolicy(suspects: readonly Suspect[], now: number): Suspect[] {
    const answeredElsewhere = (each: Connections): boolean => this.#isRecent(this.#answeredAt.get(clientOf(each)), now);
    return suspects
      .map((suspect) => ({ ...suspect, unanswered: suspect.unanswered.filter(answeredElsewhere) }))
      .filter(({ unanswered }) => spansFrontends(unanswered));
  }

  /** Those on which several Services are silent, counting only the backends that the rules still lead to. */
  confirm(
    suspects: readonly Suspect[],
    programmed: ReadonlyMap<FrontendKey, ProgrammedService>,
    now: number,
  ): SilentPath[] {
    const paths: SilentPath[] = [];
    const reported = new Set<Connections>();
    for (const { scope, origin, remote, unanswered } of suspects) {
      const current = unanswered.filter((each) => programmed.get(each.frontend)?.backends.includes(each.backend));
      const services = [...new Set(current.flatMap(({ frontend }) => programmed.get(frontend) ?? []))];
      if (current.some((each) => reported.has(each)) || !areSeveral(services)) continue;
      for (const each of current) reported.add(each);
      const names = distinct(services.map(({ name }) => name));
      // An answer from another node's own address says nothing of the network of pods.
      const { onLink, routed } = this.#remoteAnsweredAt;
      const othersAnswer = this.#isRecent(remote.onLink ? Math.max(onLink, routed) : routed, now);
      const examples = new Map(current.map((each) => [programmed.get(each.frontend)?.name, each]));
      paths.push({
        origin,
        scope,
        link: remote.link,
        peers: distinct(current.flatMap((each) => each.remote?.peer ?? [])),
        services: names,
        subjects: names.map((service) => {
          const { source: client, backend, remote: to } = examples.get(service) ?? {};
          return { service, backend, client, peer: to?.peer.replace(/^node /, ''), link: remote.link };
        }),
        flows: current.reduce((sum, { count }) => sum + count, 0),
        leavesAs: distinct(current.map(({ leavesAs }) => leavesAs)),
        isolated: !othersAnswer && names.length >= SERVICES_FOR_ISOLATION,
      });
    }
    return paths.toSorted((a, b) => Number(b.isolated) - Number(a.isolated));
  }

  #isRecent(at: number | undefined, now: number): boolean {
    return at !== undefined && now - at <= this.recentMs;
  }

  #noteAnswers(unanswered: readonly Connections[], answered: readonly Connections[]): void {
    const answeredAt = new Map<string, number>();
    const pathsOf = (each: Connections): string[] => SCOPES.flatMap((scope) => pathOf(scope, each) ?? []);
    for (const key of unanswered.flatMap((each) => [...pathsOf(each), clientOf(each)])) {
      answeredAt.set(key, this.#answeredAt.get(key) ?? -Infinity);
    }
    for (const each of answered) {
      // No policy keeps a node from its own pods, so their answers to it prove nothing.
      const client = each.remote || each.origin === 'pod' ? [clientOf(each)] : [];
      for (const key of [...pathsOf(each), ...client]) {
        const before = answeredAt.get(key);
        if (before !== undefined) answeredAt.set(key, Math.max(before, each.at));
      }
      const way = each.remote && (each.remote.onLink ? 'onLink' : 'routed');
      if (way) this.#remoteAnsweredAt[way] = Math.max(this.#remoteAnsweredAt[way], each.at);
    }
    this.#answeredAt = answeredAt;
  }
}

const distinct = (texts: readonly string[]): string[] => [...new Set(texts)].sort();
const addressOf = (backend: string): string => backend.slice(0, backend.lastIndexOf(':'));

/** One application often stands behind two Services, so two count only if they share no pod. */
function areSeveral(services: readonly ProgrammedService[]): boolean {
  const pods = new Map<string, Set<string>>();
  for (const { name, backends } of services)
    pods.set(name, new Set([...(pods.get(name) ?? []), ...backends.map(addressOf)]));
  const [first, second, third] = pods.values();
  if (!first || !second) return false;
  return third !== undefined || ![...first].some((address) => second.has(address));
}
