// One netfilter hook: every owner's base chains in the order of their priorities, with conntrack and NAT among them.
import { CT_STATUS, type Packet, trackedBy, tupleOf } from '../packet.ts';
import type { BaseChain, Hook } from '../table.ts';
import { type Branch, doubt, moveOn, proceed } from './branch.ts';
import type { Run } from './run.ts';
import { applyBinding, bind, DONE, type Side } from './translate.ts';
import { type OwnAddress, traverse } from './traverse.ts';

const CONNTRACK_PRIORITY = -200;
const NAT_PRIORITY: Record<Side, number> = { destination: -100, source: 100 };
const NAT_SIDE: Partial<Record<Hook, Side>> = {
  prerouting: 'destination',
  output: 'destination',
  input: 'source',
  postrouting: 'source',
};
/** Of the chains that share a priority, how many may matter before there are too many orders to try. */
const MOST_TIED = 4;
const TCP = 6;

/** Something that is registered on a hook. */
export interface Stage {
  readonly priority: number;
  readonly name: string;
  apply(run: Run, branch: Branch): readonly Branch[] | Promise<readonly Branch[]>;
}

export interface HookOptions {
  readonly ownAddress: OwnAddress;
  /** On the output hook: routes a packet afresh, after a new destination or a `route` chain's new mark. */
  readonly reroute?: (branch: Branch) => Promise<Branch>;
}

function track(branch: Branch): Branch {
  const { packet } = branch;
  const { connection, turn } = packet;
  if (packet.state !== undefined) return branch;
  if (turn === 'first') {
    const original = tupleOf(packet);
    return moveOn(branch, { state: 'new', connection: { original, translated: original, mark: 0, status: 0 } });
  }
  if (!connection) {
    if (turn === 'reply' && packet.protocol === TCP) return moveOn(branch, { state: 'invalid' });
    return doubt(branch, 'conntrack', 'a connection that conntrack sees only from the middle', 'undecided');
  }
  if (turn === 'next' && !(connection.status & CT_STATUS.seenReply)) return moveOn(branch, { state: 'invalid' });
  const status = connection.status | CT_STATUS.confirmed | (turn === 'reply' ? CT_STATUS.seenReply : CT_STATUS.assured);
  return moveOn(branch, { state: 'established', connection: { ...connection, status } });
}

function permutations<Item>(items: readonly Item[]): Item[][] {
  if (items.length < 2) return [[...items]];
  return items.flatMap((item, at) => permutations(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));
}

async function inOrder(run: Run, stages: readonly Stage[], branch: Branch): Promise<readonly Branch[]> {
  let branches: readonly Branch[] = [branch];
  for (const stage of stages) {
    const only = branches.length === 1 ? branches[0] : undefined;
    if (only?.end) break;
    branches = await (only ? stage.apply(run, only) : proceed(branches, (each) => stage.apply(run, each)));
  }
  return branches;
}

const signature = ({ end, packet }: Branch): string =>
  end ? (end === 'undecided' ? end : 'ended') : JSON.stringify(packet);

/** The kernel runs chains of equal priority in the order of their loading, which it does not tell. */
function tied(stages: readonly Stage[]): Stage {
  const name = stages.map((stage) => stage.name).join(' and ');
  async function apply(run: Run, branch: Branch): Promise<readonly Branch[]> {
    const changing: Stage[] = [];
    for (const stage of stages) {
      const results = await stage.apply(run, branch);
      if (results.some(({ packet }) => packet !== branch.packet)) changing.push(stage);
    }
    if (changing.length === 0) return inOrder(run, stages, branch);

    const others = stages.filter((stage) => !changing.includes(stage));
    // Among many, it is tried whether those that change the packet come first or last.
    const orders =
      stages.length <= MOST_TIED
        ? permutations(stages)
        : permutations(changing.slice(0, MOST_TIED)).flatMap((order) => [
            [...order, ...others],
            [...others, ...order],
          ]);
    const doubtful = doubt(branch, 'hook', `the order of ${name}, which have the same priority`);
    if (changing.length > MOST_TIED) return [{ ...doubtful, end: 'undecided' }];
    const outcomes = new Map<string, readonly Stage[]>();
    for (const order of orders) {
      outcomes.set([...new Set((await inOrder(run, order, branch)).map(signature))].sort().join(), order);
    }
    const results: Branch[] = [];
    for (const order of outcomes.values())
      results.push(...(await inOrder(run, order, outcomes.size > 1 ? doubtful : branch)));
    return results;
  }
  return { priority: stages[0]?.priority ?? 0, name, apply };
}

function byPriority(stages: readonly Stage[]): Stage[] {
  const priorities = [...new Set(stages.map(({ priority }) => priority))].sort((a, b) => a - b);
  return priorities.flatMap((priority) => {
    const group = stages.filter((stage) => stage.priority === priority);
    return group.length === 1 ? group : tied(group);
  });
}

function isBound(packet: Packet, side: Side): boolean {
  return ((packet.connection?.status ?? 0) & DONE[side]) !== 0;
}

function chainStage(base: BaseChain, { ownAddress, reroute }: HookOptions): Stage {
  const side = base.type === 'nat' ? NAT_SIDE[base.hook] : undefined;
  return {
    priority: base.priority,
    name: `${base.table.name} ${base.name} (${base.table.store})`,
    apply(run, branch) {
      // The first translation wins.
      if (side && isBound(branch.packet, side)) return [branch];
      const results = traverse(run, base, branch, ownAddress);
      if (base.type !== 'route' || !reroute) return results;
      const { mark } = branch.packet;
      return results.then((all) => proceed(all, (each) => (each.packet.mark === mark ? each : reroute(each))));
    },
  };
}

/** Every nat chain runs at the priority of NAT itself, and its own orders it only among the others. */
function natStage(side: Side, chains: readonly Stage[], { reroute }: HookOptions): Stage {
  const portOf = (packet: Packet): Packet['sourcePort'] =>
    side === 'source' ? packet.sourcePort : packet.destinationPort;
  return {
    priority: NAT_PRIORITY[side],
    name: 'NAT',
    async apply(run, branch) {
      const { packet } = branch;
      if (!trackedBy(packet)) return [branch];
      const results =
        packet.turn === 'first' && !isBound(packet, side)
          ? (await inOrder(run, chains, branch)).map((each) =>
              each.end || isBound(each.packet, side)
                ? each
                : { ...each, packet: bind(each.packet, side, each.packet[side], portOf(each.packet)) },
            )
          : [{ ...branch, packet: applyBinding(packet, side) }];
      if (!reroute) return results;
      // IPVS writes its choice into the conntrack entry, which NAT then takes for a translation of its own.
      const balanced = packet.ipvs && packet.turn !== 'reply';
      return proceed(results, (each) =>
        each.packet.destination === packet.destination && !balanced ? each : reroute(each),
      );
    },
  };
}

/** The stages of one hook, ready for any number of packets. */
export class HookStages {
  readonly #stages: readonly Stage[];

  constructor(hook: Hook, all: readonly BaseChain[], options: HookOptions, others: readonly Stage[] = []) {
    const stagesOf = (nat: boolean): Stage[] =>
      all
        .filter((base) => base.hook === hook && (base.type === 'nat') === nat)
        .map((base) => chainStage(base, options));
    const side = NAT_SIDE[hook];
    const stages = [...stagesOf(false), ...others];
    if (side) stages.push(natStage(side, byPriority(stagesOf(true)), options));
    if (side === 'destination') {
      stages.push({ priority: CONNTRACK_PRIORITY, name: 'conntrack', apply: (_, branch) => [track(branch)] });
    }
    this.#stages = byPriority(stages);
  }

  /** Runs the stages whose priorities are above `after`, up to and including `upTo`. */
  run(run: Run, branch: Branch, after = -Infinity, upTo = Infinity): Promise<readonly Branch[]> {
    return inOrder(
      run,
      this.#stages.filter(({ priority }) => priority > after && priority <= upTo),
      branch,
    );
  }
}

export const DESTINATION_NAT_PRIORITY = NAT_PRIORITY.destination;
