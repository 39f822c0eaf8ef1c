// What sampled traces say of the ways from this node to its Services.
import type { PathVerdict } from './explanation.ts';
import type { FrontendKey } from './frontend.ts';
import type { MigrationPaths } from './migration-facts.ts';

/** `hairpin` is a pod's connection to its own Service that is sent back to it. */
export const PATH_ORIGINS = ['node', 'pod', 'outside', 'hairpin'] as const;
export type PathOrigin = (typeof PATH_ORIGINS)[number];

export type PathProblem =
  'firewall' | 'captured' | 'untranslated' | 'route' | 'rp_filter' | 'subnet_overlap' | 'hairpin' | 'reply';

export interface BlockedPath {
  /** `namespace/name`, or the frontend's address where nothing names its Service. */
  readonly service: string;
  /** As `explain` takes it. */
  readonly target: string;
  readonly origin: PathOrigin;
  /** The address of a pod that was traced. */
  readonly client?: string;
  /** The link that is to blame, or else the one that the client is behind. */
  readonly link?: string;
  /** Present if other backends are reached: those that are not. It is empty where a share reaches no backend. */
  readonly backends?: readonly string[];
  /** It is the API server's Service or the cluster's DNS. */
  readonly essential: boolean;
  readonly problem: PathProblem;
  /** The table, chain, rule number and verdict, or the route or interface, with its probable owner. It is public. */
  readonly obstacle: string;
  /** The same with all that the rule says. It is confidential. */
  readonly wholeRule?: string;
  readonly fix: string;
  /** It rests on what kube-proxy's own rules should be, which a newer version may change. */
  readonly restsOnLayout?: boolean;
}

/** The API Service, or the UDP port of the cluster's DNS, in one family. */
export interface EssentialFrontend {
  readonly kind: 'api' | 'dns';
  readonly key: FrontendKey;
  readonly service: string;
  readonly address: string;
  readonly backends: readonly string[];
}

export interface PathFacts {
  /** As kube-proxy's rules have them. */
  readonly essential: readonly EssentialFrontend[];
  /** The addresses of some backends on other nodes. */
  readonly backends: readonly string[];
  /** When the traces ran, in `performance.now()` milliseconds. */
  readonly tracedAt: number;
  readonly frontends: { readonly sampled: number; readonly programmed: number };
  readonly traces: Readonly<Record<PathOrigin, Readonly<Record<PathVerdict, number>>>>;
  /** Those that count as faults and have outlasted the grace, the gravest first. */
  readonly blocked: readonly BlockedPath[];
  /** Those that count, and have not yet. */
  readonly settling: readonly BlockedPath[];
  /** Every sampled Service is cut off from the node itself, or from its pods. */
  readonly allCutOff: boolean;
  /** Some of what kept traces from being decided. It quotes rules, so it is confidential. */
  readonly undecidable?: readonly string[];
  /** Traces ended early because this is off. */
  readonly sysctlOff?: 'IP forwarding' | 'bridge filtering';
  /** Another owner's rules or routes have changed since, too often to trace after each change. */
  readonly outdated?: boolean;
  /** Absent in nftables mode. It is traced less often than the rest. */
  readonly migration?: MigrationPaths;
}

/** The paths that one obstacle blocks from one origin. */
export interface Blockage {
  readonly first: BlockedPath;
  readonly services: readonly string[];
}

export function blockagesOf(paths: readonly BlockedPath[]): Blockage[] {
  const groups = new Map<string, { first: BlockedPath; services: string[] }>();
  for (const path of paths) {
    // The words for a route name the address, and those for a rule do not.
    const key = [path.origin, path.problem === 'firewall' ? path.obstacle : path.problem, path.backends].join(' ');
    const group = groups.get(key) ?? { first: path, services: [] };
    groups.set(key, group);
    if (!group.services.includes(path.service)) group.services.push(path.service);
  }
  return [...groups.values()];
}
