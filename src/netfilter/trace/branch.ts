// One of the ways that a packet may take, and what happened on it.
import { isDeepStrictEqual } from 'node:util';
import { endpointText, type Packet } from '../packet.ts';
import type { Rule } from '../rule.ts';
import type { BaseChain } from '../table.ts';

/** A chain, and the one that it was entered from. */
export interface ChainPath {
  readonly name: string;
  readonly from?: ChainPath;
  /** The position of the rule there that led here. */
  readonly enteredAt?: number;
}

export interface RuleStep {
  readonly kind: 'rule';
  readonly base: BaseChain;
  readonly chain: ChainPath;
  readonly rule: Rule;
  /** Counted from 1, as `iptables --line-numbers` does. */
  readonly position: number;
  /** `choice` is one by chance, and `doubt` is a match or a target that could not be decided. */
  readonly effect: 'accept' | 'drop' | 'reject' | 'translate' | 'mark' | 'notrack' | 'choice' | 'doubt';
  /** The packet as the rule left it. */
  readonly packet: Packet;
  readonly undecidable?: string;
}

/** Why the kernel's own work ends a connection. */
export type Obstacle =
  | 'no_route'
  | 'rp_filter'
  | 'forwarding'
  | 'link_down'
  | 'wrong_link'
  | 'on_link'
  | 'hairpin'
  | 'bridge_filtering'
  | 'no_real_server'
  | 'no_listener'
  | 'untranslated'
  | 'wrong_backend'
  | 'wrong_reply';

export interface KernelStep {
  readonly kind: 'kernel';
  /** Such as `route`, `bridge`, `ipvs` or `socket`. */
  readonly where: string;
  readonly what: string;
  readonly packet: Packet;
  readonly obstacle?: Obstacle;
  /** The interface that it is about. */
  readonly link?: string;
  /** A nat chain that a rule led to, and that holds no rule. */
  readonly emptyChain?: string;
  readonly undecidable?: string;
}

export type Step =
  RuleStep | KernelStep | { readonly kind: 'policy'; readonly base: BaseChain; readonly packet: Packet };

/** The newest step first. Branches share what they have in common. */
export interface Trail {
  readonly step: Step;
  readonly before: Trail | undefined;
}

export interface Branch {
  readonly packet: Packet;
  readonly trail: Trail | undefined;
  /** Set once it goes no further. Its last step says why. */
  readonly end: 'dropped' | 'rejected' | 'undecided' | undefined;
}

export const start = (packet: Packet): Branch => ({ packet, trail: undefined, end: undefined });

export const isStopped = ({ end }: Branch): boolean => end === 'dropped' || end === 'rejected';

export function moveOn({ trail, packet }: Branch, changes: Partial<Packet>): Branch {
  return { packet: { ...packet, ...changes }, trail, end: undefined };
}

export function after({ trail }: Branch, step: Step, end?: Branch['end']): Branch {
  return { packet: step.packet, trail: { step, before: trail }, end };
}

export function note(branch: Branch, where: string, what: string): Branch {
  return after(branch, { kind: 'kernel', where, what, packet: branch.packet });
}

export function obstruct(branch: Branch, obstacle: Obstacle, where: string, what: string, link?: string): Branch {
  return after(branch, { kind: 'kernel', where, what, packet: branch.packet, obstacle, link }, 'dropped');
}

export function doubt(branch: Branch, where: string, undecidable: string, end?: 'undecided'): Branch {
  return after(branch, { kind: 'kernel', where, what: undecidable, packet: branch.packet, undecidable }, end);
}

export function stepsOf({ trail }: Branch): Step[] {
  const steps: Step[] = [];
  for (let at = trail; at; at = at.before) steps.push(at.step);
  return steps.reverse();
}

/** Where a branch's first packet was sent by a rule or by IPVS. */
export function backendOf({ packet: { connection, balanced } }: Branch): string | undefined {
  if (balanced) return endpointText(balanced.address, balanced.port);
  if (!connection) return undefined;
  const [asked, reached] = [connection.original, connection.translated].map((each) =>
    endpointText(each.destination, each.destinationPort),
  );
  return reached === asked ? undefined : reached;
}

/** What could not be decided on the way, other than by chance. */
export function undecidedOn({ trail }: Branch): string[] {
  const names: string[] = [];
  for (let at = trail; at; at = at.before) {
    if (at.step.kind !== 'policy' && at.step.undecidable !== undefined) names.push(at.step.undecidable);
  }
  return names.reverse();
}

/** Merging branches only saves work, and comparing each with all the others would cost more than it saves. */
const MOST_RIVALS = 64;

function samePacket(a: Packet, b: Packet): boolean {
  const alike = a.destination === b.destination && a.mark === b.mark && a.connection?.mark === b.connection?.mark;
  return a === b || (alike && isDeepStrictEqual(a, b));
}

/** Whether another branch already carries this packet on. If none does, it becomes one of the rivals. */
export function isTaken(rivals: Packet[], packet: Packet): boolean {
  if (rivals.some((rival) => samePacket(rival, packet))) return true;
  if (rivals.length < MOST_RIVALS) rivals.push(packet);
  return false;
}

/** Takes each branch that has not ended a stage further. Those that come out alike go on as one. */
export async function proceed(
  branches: readonly Branch[],
  stage: (branch: Branch) => Branch | readonly Branch[] | Promise<Branch | readonly Branch[]>,
): Promise<Branch[]> {
  const results: Branch[] = [];
  const byDestination = new Map<Packet['destination'], Packet[]>();
  for (const branch of branches) {
    const outcome = branch.end ? branch : await stage(branch);
    for (const result of 'packet' in outcome ? [outcome] : outcome) {
      const { packet, end } = result;
      const rivals = end ? [] : byDestination.get(packet.destination);
      if (rivals && isTaken(rivals, packet)) continue;
      if (!rivals) byDestination.set(packet.destination, [packet]);
      results.push(result);
    }
  }
  return results;
}
