// What a Service asks of a frontend besides its backends.

/** Each is named for what is wrong when it differs, the worst first. */
export const TRAIT_KINDS = [
  'load_balancer_open',
  'allowed_source_blocked',
  'wrong_masquerade',
  'missing_hairpin',
  'missing_pod_bypass',
  'wrong_affinity',
] as const;

/** A question about one kind of connection, with the answer that is expected or that the kernel gave. */
export type Trait =
  /** Whether this client reaches a backend. */
  | { readonly kind: 'load_balancer_open' | 'allowed_source_blocked'; readonly client: string; readonly value: boolean }
  /** Whether connections from `outside`, from the `node` or from this pod's address are masqueraded. */
  | { readonly kind: 'wrong_masquerade'; readonly client: string; readonly value: boolean }
  /** Whether this local backend (`address:port`) is masqueraded when its connection comes back to it. */
  | { readonly kind: 'missing_hairpin'; readonly client: string; readonly value: boolean }
  /** Whether this pod's address reaches the backends that the node does. */
  | { readonly kind: 'missing_pod_bypass'; readonly client: string; readonly value: boolean }
  /** For how many seconds a client keeps its backend. 0 is no affinity. */
  | { readonly kind: 'wrong_affinity'; readonly client?: undefined; readonly value: number };

const NO_TRAITS: readonly Trait[] = [];

/** Those of `found` that answer one of the same questions differently. A question that one side lacks is no difference. */
export function differingTraits(expected = NO_TRAITS, found = NO_TRAITS): Trait[] {
  return found.filter(({ kind, client, value }) =>
    expected.some((each) => each.kind === kind && each.client === client && each.value !== value),
  );
}
