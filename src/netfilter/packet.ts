// A packet on its way through the node, with the state that rules test and set.
import { type Family, joinHostPort } from '../lib/ip.ts';
import { addressText, type ByteRange, type Bytes, readBe16 } from './bytes.ts';

/** A value of which only the bounds are known, such as a client's port. */
export interface Span extends ByteRange {
  /** For the address of a client that was not given: where it is known not to be. */
  readonly except?: readonly ByteRange[];
}

export type Value = Bytes | Span;

export interface Tuple {
  readonly source: Value;
  readonly sourcePort: Value;
  readonly destination: Value;
  readonly destinationPort: Value;
}

export interface Link {
  readonly index: number;
  readonly name: string;
  /** `pod` is one pod's own link, `bridge` holds several, and `gateway` leads into a switch that does. */
  readonly role: 'loopback' | 'pod' | 'bridge' | 'gateway' | 'other';
  /** As in linux/if_arp.h. */
  readonly hardwareType: number;
  readonly running: boolean;
}

export interface Route {
  readonly type: 'unicast' | 'local' | 'broadcast' | 'multicast';
  readonly link: Link;
  readonly gateway?: Bytes;
  /** The address that the node would send from. */
  readonly source?: Bytes;
  /** Absent for the main and the local table. */
  readonly table?: number;
}

/** A conntrack entry. */
export interface Connection {
  readonly original: Tuple;
  /** The original direction after every translation. A reply is its reverse. */
  readonly translated: Tuple;
  readonly mark: number;
  /** Bits of CT_STATUS. */
  readonly status: number;
}

export const CT_STATE = { invalid: 1, established: 2, new: 8, untracked: 64 } as const;
export const CT_STATUS = { seenReply: 2, assured: 4, confirmed: 8, snat: 16, dnat: 32, snatDone: 128, dnatDone: 256 };

export interface Packet extends Tuple {
  readonly family: Family;
  readonly protocol: number;
  /** Its place in the handshake. */
  readonly turn: 'first' | 'reply' | 'next';
  readonly mark: number;
  /** Undefined until conntrack has seen it, which rules cannot tell from `invalid`. */
  readonly state: keyof typeof CT_STATE | undefined;
  /** Made by the first packet. This one belongs to it only in the states `new` and `established`. */
  readonly connection: Connection | undefined;
  /** The hook's interfaces, which stay as they are when a rule changes the route. */
  readonly input: Link | undefined;
  readonly output: Link | undefined;
  readonly route: Route | undefined;
  /** The bridge ports by which it comes and goes, where the bridge passes packets to netfilter. */
  readonly inPort: Link | 'unknown' | undefined;
  readonly outPort: Link | 'unknown' | undefined;
  /** It was sent by a socket of this node. */
  readonly owned: boolean;
  /** What IPVS made of the first packet, and whether it has handled this one. */
  readonly balanced: { readonly frontend: Tuple; readonly address: Bytes; readonly port: Bytes } | undefined;
  readonly ipvs: boolean;
  /** The `recent` list or dynamic set that holds the client, in a trace that follows session affinity. */
  readonly listedIn: string | undefined;
}

export function tupleOf({ source, sourcePort, destination, destinationPort }: Tuple): Tuple {
  return { source, sourcePort, destination, destinationPort };
}

export function reversed({ source, sourcePort, destination, destinationPort }: Tuple): Tuple {
  return { source: destination, sourcePort: destinationPort, destination: source, destinationPort: sourcePort };
}

/** Every packet is made here, so that all have one shape. */
export function newPacket(family: Family, protocol: number, tuple: Tuple, rest: Partial<Packet> = {}): Packet {
  return {
    ...tupleOf(tuple),
    family,
    protocol,
    turn: 'first',
    mark: 0,
    state: undefined,
    connection: undefined,
    input: undefined,
    output: undefined,
    route: undefined,
    inPort: undefined,
    outPort: undefined,
    owned: false,
    balanced: undefined,
    ipvs: false,
    listedIn: undefined,
    ...rest,
  };
}

export function trackedBy({ state, connection }: Packet): Connection | undefined {
  return state === 'new' || state === 'established' ? connection : undefined;
}

/** `10.0.0.1:80`, leaving out what is not known. */
export function endpointText(address: Value, port?: Value): string {
  if (typeof address !== 'string') return 'the client';
  return typeof port === 'string' ? joinHostPort(addressText(address), readBe16(port)) : addressText(address);
}
