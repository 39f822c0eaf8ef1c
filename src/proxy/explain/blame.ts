// What ended a branch of a trace, who probably owns that, and what would mend it.
import { describeRule } from '../../netfilter/describe.ts';
import { ownerOf, type RuleOwner } from '../../netfilter/owners.ts';
import { endpointText, type Packet } from '../../netfilter/packet.ts';
import type { BaseChain, RuleStore } from '../../netfilter/table.ts';
import {
  type Branch,
  type ChainPath,
  type Obstacle,
  type RuleStep,
  type Step,
  stepsOf,
} from '../../netfilter/trace/branch.ts';
import { isOwnChain, jumpOf } from '../rules/own-chains.ts';

export const KUBE_PROXY = 'kube-proxy';

export interface Blame {
  /** A table and its base chain, or `route`, `bridge` and the like. */
  readonly where: string;
  readonly what: string;
  readonly cause: Obstacle | 'rule' | 'policy';
  /** The packet of the handshake that it ended. */
  readonly turn: Packet['turn'];
  readonly owner?: string;
  /** Where another owner's translation sent it. */
  readonly reached?: string;
  readonly isNetworkPolicy: boolean;
  readonly fix: string;
}

const STORE_NAMES: Record<RuleStore, string> = { legacy: 'iptables-legacy', nft: 'iptables-nft', nftables: 'nftables' };

export const placeOf = ({ table, name }: BaseChain): string => `${table.name} ${name}`;

export function ruleText({ base, chain, position, rule }: RuleStep): string {
  return `rule ${position} of ${chain.name} (${STORE_NAMES[base.table.store]}): ${describeRule(rule)}`;
}

/** The innermost chain that has a known owner tells, since programs call chains of their own from built-in ones. */
function ownerOfRule({ base, chain, rule, packet }: RuleStep): RuleOwner | undefined {
  if (isOwnChain(base.table, chain.name)) return { name: KUBE_PROXY, enforcesNetworkPolicy: false };
  const owners: RuleOwner[] = [];
  for (let at: ChainPath | undefined = chain; at; at = at.from) {
    const owner = ownerOf({ table: base.table.name, chain: at.name, comment: at === chain ? rule.comment : undefined });
    if (owner) owners.push(owner);
  }
  // Weave Net denies by a bare rule in FORWARD, after its policy chains have not accepted.
  if (owners.length === 0 && [packet.input?.name, packet.output?.name].includes('weave')) {
    return { name: 'Weave Net', enforcesNetworkPolicy: true };
  }
  return owners.find(({ enforcesNetworkPolicy }) => enforcesNetworkPolicy) ?? owners[0];
}

const POLICY_FIXES: Record<string, string> = {
  Docker: 'Docker sets this policy when it starts.',
  ufw: 'ufw sets this policy: use `ufw allow` for INPUT, and `ufw route allow` for FORWARD.',
};

/** A policy has no name, but the chains that its base chain jumps to have. */
async function ownerOfPolicy({ table, name }: BaseChain): Promise<string | undefined> {
  const chains = [name, ...(await table.rules(name)).flatMap((rule) => jumpOf(rule) ?? [])];
  const owners = chains.map((chain) => ownerOf({ table: table.name, chain })?.name);
  return (
    owners[0] ?? ['ufw', 'Docker'].find((owner) => owners.includes(owner) && (owner === 'ufw' || name === 'FORWARD'))
  );
}

function trafficOf({ hook }: BaseChain, { turn, input }: Packet): string {
  if (turn !== 'first') return 'established connections';
  return hook === 'forward' && (input?.role === 'pod' || input?.role === 'bridge') ? 'the pod range' : 'this traffic';
}

const FIXES: Record<Obstacle, (link: string) => string> = {
  no_route: () =>
    'Add a route that covers this address, and check `ip rule`. The node needs one for the Service range too, even though no packet takes it.',
  rp_filter: (link) => `Set rp_filter to 2 on ${link}, or route the replies back through that interface.`,
  forwarding: () => 'Turn forwarding on, and find what turned it off.',
  link_down: (link) => `Bring ${link} up, or remove the route that uses it.`,
  wrong_link: (link) => `Give ${link} a subnet that the pods do not use, or remove its route.`,
  on_link: (link) => `Give ${link} and its pods a subnet that does not overlap the Service range.`,
  hairpin: () => "Set hairpinMode in the CNI bridge plugin's configuration, and recreate the pod.",
  bridge_filtering: () => 'Load br_netfilter, and set net.bridge.bridge-nf-call-iptables and -ip6tables to 1.',
  no_real_server: () => "If the Service has ready endpoints, restart this node's kube-proxy.",
  no_listener: () => 'The node is not the problem: start the application, or correct the targetPort of its Service.',
  untranslated: () =>
    "If this is a Service's address, its rule is missing or something keeps packets from it. Run `check` on this node.",
  wrong_backend: () =>
    'Narrow or remove the rule that translates it. A hostPort rule must match only the addresses of the node.',
  wrong_reply: () =>
    'Remove the rule that keeps this connection from being tracked, or that translates it a second time.',
};

/** The rule that gave the first packet its last destination. */
export function translationOf(steps: readonly Step[]): RuleStep | undefined {
  return steps.findLast(
    (step): step is RuleStep =>
      step.kind === 'rule' &&
      step.effect === 'translate' &&
      (step.base.hook === 'prerouting' || step.base.hook === 'output'),
  );
}

/** Undefined for a branch that was not dropped or refused. */
export async function blameOf(branch: Branch): Promise<Blame | undefined> {
  const step = branch.trail?.step;
  if (!step || (branch.end !== 'dropped' && branch.end !== 'rejected')) return undefined;
  const { turn } = step.packet;
  if (step.kind === 'policy') {
    const { base, packet } = step;
    const owner = await ownerOfPolicy(base);
    const what = `policy DROP (${STORE_NAMES[base.table.store]}): no rule accepts it`;
    const fix = `Accept ${trafficOf(base, packet)} in ${base.name}. ${POLICY_FIXES[owner ?? ''] ?? ''}`.trim();
    return { where: placeOf(base), what, cause: 'policy', turn, owner, isNetworkPolicy: false, fix };
  }
  if (step.kind === 'rule') {
    const { name: owner, enforcesNetworkPolicy: isNetworkPolicy = false } = ownerOfRule(step) ?? {};
    const fix = isNetworkPolicy
      ? `${owner} enforces a NetworkPolicy here. If this connection should work, allow it in a policy.`
      : owner === KUBE_PROXY && turn === 'first'
        ? "This rule is in kube-proxy's own chains. If the Service should take this connection, restart this node's kube-proxy."
        : owner === KUBE_PROXY
          ? 'Remove the rule or route that hides a part of this connection from conntrack.'
          : `Accept ${trafficOf(step.base, step.packet)} ahead of that rule, or remove the rule${owner ? `, in the settings of ${owner}` : ''}.`;
    return { where: placeOf(step.base), what: ruleText(step), cause: 'rule', turn, owner, isNetworkPolicy, fix };
  }

  const cause = step.obstacle ?? 'no_route';
  const blame = {
    where: step.where,
    what: step.what,
    cause,
    turn,
    isNetworkPolicy: false,
    fix: FIXES[cause](step.link ?? 'the interface'),
  };
  const untracking = stepsOf(branch).find(
    (each): each is RuleStep => each.kind === 'rule' && each.effect === 'notrack',
  );
  if (untracking && (cause === 'untranslated' || cause === 'wrong_reply')) {
    const what = `${ruleText(untracking)}, and an untracked packet is not translated`;
    const fix = 'Remove that rule, or start the program that it was written for.';
    return { ...blame, where: placeOf(untracking.base), what, owner: ownerOfRule(untracking)?.name, fix };
  }
  const captor = cause === 'wrong_backend' ? translationOf(stepsOf(branch)) : undefined;
  const owner = captor && ownerOfRule(captor)?.name;
  if (cause === 'wrong_backend' && (!captor || owner === KUBE_PROXY)) {
    return {
      ...blame,
      owner: KUBE_PROXY,
      fix: "kube-proxy's rules are out of date. Run `check` on this node to see why.",
    };
  }
  if (!captor) return blame;
  const reached = endpointText(step.packet.destination, step.packet.destinationPort);
  const what = `${ruleText(captor)}, and ${reached} is not one of the Service's backends`;
  return { ...blame, where: placeOf(captor.base), what, owner, reached };
}

const TURNS = { first: '', reply: ' (the reply)', next: " (the client's second packet)" };

export function blameText({ where, what, turn, owner }: Blame): string {
  return `${where}${TURNS[turn]}: ${what}.${owner && owner !== KUBE_PROXY ? ` It probably belongs to ${owner}.` : ''}`;
}
