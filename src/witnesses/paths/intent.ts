// Which blocked traces are faults. People block traffic on purpose, and some faults are another check's to name.
import type { PathOrigin, PathProblem } from '../../model/path-facts.ts';
import { type Blame, KUBE_PROXY } from '../../diagnosis/blame.ts';

const PROBLEMS: Record<Blame['cause'], PathProblem | undefined> = {
  rule: 'firewall',
  policy: 'firewall',
  wrong_backend: 'captured',
  untranslated: 'untranslated',
  empty_chain: 'untranslated',
  no_route: 'route',
  link_down: 'route',
  wrong_link: 'route',
  forwarding: 'route',
  rp_filter: 'rp_filter',
  on_link: 'subnet_overlap',
  hairpin: 'hairpin',
  wrong_reply: 'reply',
  // sysctl_wrong names this one.
  bridge_filtering: undefined,
  // These are the application's affair.
  no_real_server: undefined,
  no_listener: undefined,
};

const ALSO_FROM_OUTSIDE: readonly Blame['cause'][] = ['wrong_backend', 'rp_filter', 'empty_chain'];

export function problemOf(blame: Blame, origin: PathOrigin): PathProblem | undefined {
  const { cause, turn, owner, isNetworkPolicy } = blame;
  const problem = PROBLEMS[cause];
  // kube-proxy refuses a first packet where its Service asks for that, and the audit judges whether it does.
  if (isNetworkPolicy || (owner === KUBE_PROXY && turn === 'first')) return undefined;
  if (origin === 'hairpin') return cause === 'hairpin' ? problem : undefined;
  // A closed NodePort is intended. One that takes a connection and cannot answer it is not.
  if (origin === 'outside') return turn === 'reply' || ALSO_FROM_OUTSIDE.includes(cause) ? problem : undefined;
  return problem;
}
