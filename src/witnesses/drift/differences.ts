// One frontend: what is expected against what was found.
import { isDeepStrictEqual } from 'node:util';
import { listSome } from '../../lib/text.ts';
import type { Expectation } from '../../proxy/desired.ts';
import type { DifferenceKind, Problem } from '../../model/audit-facts.ts';
import {
  type Backends,
  type FrontendKey,
  type Outcome,
  parseFrontendKey,
  type Programmed,
  type Unrecognised,
  unpackBackends,
} from '../../model/frontend.ts';
import { differingTraits, type Trait, TRAIT_KINDS } from '../../model/trait.ts';

/** A kind, and after a space the backend or defect that it concerns. */
export type Difference = DifferenceKind | `${DifferenceKind} ${string}`;

export const kindOf = (difference: Difference): DifferenceKind => difference.split(' ', 1)[0] as DifferenceKind;

const PATHS = ['external', 'internal'] as const;
export const backendsOf = (outcome: Outcome): Backends => (outcome.kind === 'backends' ? outcome.backends : '');
const isAbsent = (found: Programmed): boolean => PATHS.every((path) => found[path].kind === 'none');

export function unrecognisedIn({ external, internal }: Programmed): Unrecognised | undefined {
  if (external.kind === 'unrecognised') return external;
  return internal.kind === 'unrecognised' ? internal : undefined;
}

/** With no expectation, the frontend should not be there. Whether a connection is refused or dropped is all one. */
export function differences(expected: Expectation | undefined, found: Programmed, mode: string): Difference[] {
  if (isAbsent(found)) return expected ? ['missing_frontend'] : [];
  if (!expected) return ['leftover_frontend'];
  // In IPVS mode a defect keeps connections from the virtual server; elsewhere, from some of the backends.
  const defectKind = mode === 'ipvs' ? 'missing_frontend' : 'missing_backend';
  const all = new Set<Difference>(found.defects.map((defect) => `${defectKind} ${defect}` as const));
  for (const path of PATHS) {
    if (expected.incomplete || expected[path] === backendsOf(found[path])) continue;
    const wanted = new Set(unpackBackends(expected[path]));
    for (const backend of unpackBackends(backendsOf(found[path]))) {
      if (!wanted.delete(backend)) all.add(`stale_backend ${backend}`);
    }
    if (!expected.atMost) for (const backend of wanted) all.add(`missing_backend ${backend}`);
  }
  for (const { kind, client } of differingTraits(expected.traits, found.traits)) {
    // A load balancer is open once, however many of the clients tried get in.
    all.add(kind === 'missing_hairpin' ? `${kind} ${client}` : kind);
  }
  return [...all];
}

/** Which traits are asked about follows the API, so only a changed answer shows that the kernel has changed. */
export function sameRules({ traits, ...rest }: Programmed, { traits: others, ...otherRest }: Programmed): boolean {
  return isDeepStrictEqual(rest, otherRest) && differingTraits(traits, others).length === 0;
}

/** Outside traffic is rightly dropped for want of a local endpoint, but so is the node's own. */
export function dropsOwnTraffic(key: FrontendKey, expected: Expectation | undefined, found: Programmed): boolean {
  const localOnly = expected?.external === '' && expected.internal !== '';
  return localOnly && PATHS.every((path) => found[path].kind === 'drop') && parseFrontendKey(key).address !== undefined;
}

/** The worst first. */
export const PROBLEMS: readonly Problem[] = [
  'no_backends',
  'missing_frontend',
  'stale_backend',
  'missing_backend',
  ...TRAIT_KINDS.filter((kind) => kind !== 'wrong_affinity'),
  'leftover_frontend',
  'wrong_affinity',
];

/** On one of its paths, the frontend leads to none of the backends that it should. */
export function isDead(expected: Expectation | undefined, found: Programmed): boolean {
  const reachesNone = (path: (typeof PATHS)[number]): boolean => {
    const wanted = new Set(unpackBackends(expected?.[path] ?? ''));
    return wanted.size > 0 && !unpackBackends(backendsOf(found[path])).some((backend) => wanted.has(backend));
  };
  return !expected?.atMost && PATHS.some(reachesNone);
}

export function problemOf(counted: readonly Difference[]): Problem {
  const kinds = new Set<Problem>(counted.map(kindOf));
  return PROBLEMS.find((problem) => kinds.has(problem)) ?? 'missing_frontend';
}

export function frontendInWords(key: FrontendKey): string {
  const { family, protocol, address, port } = parseFrontendKey(key);
  return address ? key : `${protocol} NodePort ${port} (${family})`;
}

const MOST_SHOWN = 5;
const WITHOUT_BACKENDS = { reject: 'no backends', drop: 'a drop', none: 'no rule', unrecognised: 'an unknown rule' };

/** Those that the other side lacks come first, so that they are shown. */
function backendsInWords(backends: Backends, others: Backends): string {
  const shared = new Set(unpackBackends(others));
  const sorted = unpackBackends(backends).sort((a, b) => Number(shared.has(a)) - Number(shared.has(b)));
  return sorted.length === 0 ? 'no backends' : listSome(sorted, MOST_SHOWN);
}

const CLIENTS: Record<string, string> = { outside: 'outside the cluster', node: 'the node itself' };
const affinityInWords = (seconds: unknown): string => (seconds === 0 ? 'none' : `${String(seconds)} seconds`);

function traitInWords({ kind, client = '', value }: Trait, expected: Expectation | undefined): string {
  switch (kind) {
    case 'load_balancer_open':
      return 'its source ranges are not enforced, which leaves the load balancer open';
    case 'allowed_source_blocked':
      return 'a client within its source ranges does not get in';
    case 'wrong_masquerade':
      return value
        ? "connections from outside the cluster are masqueraded, though its Local policy should keep the client's address"
        : `connections from ${CLIENTS[client] ?? 'pods'} are not masqueraded, so replies may not come back through this node`;
    case 'missing_hairpin':
      return `the backend ${client} is not masqueraded when it reaches itself (hairpin), so those connections fail`;
    case 'missing_pod_bypass':
      return 'pods do not bypass its external Local policy, so they do not reach the backends on other nodes';
    case 'wrong_affinity': {
      const wanted = expected?.traits?.find((each) => each.kind === kind)?.value;
      return `its session affinity should be ${affinityInWords(wanted)} and is ${affinityInWords(value)}`;
    }
  }
}

/** The clients that show a fault in the source ranges. They lie at the ranges' edges, so they are confidential. */
export function describeClients(key: FrontendKey, expected: Expectation | undefined, found: Programmed): string[] {
  const traits = differingTraits(expected?.traits, found.traits);
  return Object.entries({
    load_balancer_open: 'is outside its source ranges and gets in',
    allowed_source_blocked: 'is within its source ranges and does not get in',
  }).flatMap(([kind, predicate]) => {
    const client = traits.find((trait) => trait.kind === kind)?.client;
    return client ? `${frontendInWords(key)}: ${client} ${predicate}` : [];
  });
}

/** `TCP 10.96.0.9:80: expected 10.1.0.1:8080, 10.1.0.2:8080; found 10.1.0.1:8080`. */
export function describe(key: FrontendKey, expected: Expectation | undefined, found: Programmed): string {
  const compare = (path: (typeof PATHS)[number]): string => {
    const [wanted, outcome] = [expected?.[path] ?? '', found[path]];
    const holds =
      outcome.kind === 'backends' ? backendsInWords(outcome.backends, wanted) : WITHOUT_BACKENDS[outcome.kind];
    return `expected ${expected ? backendsInWords(wanted, backendsOf(outcome)) : 'no rule'}; found ${holds}`;
  };
  const [external, internal] = [compare('external'), compare('internal')];
  const paths = external === internal ? external : `from outside, ${external}; from the node, ${internal}`;
  const traits = differingTraits(expected?.traits, found.traits)
    .filter(({ kind }, index, all) => all.findIndex((each) => each.kind === kind) === index)
    .map((trait) => traitInWords(trait, expected));
  const onlyTraits = traits.length > 0 && PATHS.every((path) => expected?.[path] === backendsOf(found[path]));
  return `${frontendInWords(key)}: ${[...(onlyTraits ? [] : [paths]), ...found.defects, ...traits].join('; ')}`;
}
