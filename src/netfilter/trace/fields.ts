// The value of each field for a packet.
import { be16, type Bytes, le32, u8 } from '../bytes.ts';
import { CT_STATE, type Link, type Packet, trackedBy, type Value } from '../packet.ts';
import type { Field } from '../rule.ts';

/** The packet has no such field, so the rule does not match, whether or not its test is negated. */
export const ABSENT = null;
/** Undefined is a value that is not known. */
export type Reading = Value | typeof ABSENT | undefined;

const TCP = 6;
const TCP_FLAGS = { first: u8(0x02), reply: u8(0x12), next: u8(0x10) };
const DONT_FRAGMENT = be16(0x4000);
const [NO, YES] = [u8(0), u8(1)];

export const linkName = (link: Link | undefined): Bytes =>
  Buffer.from(link?.name ?? '')
    .toString('latin1')
    .padEnd(16, '\0');

const hardwareType = (link: Link | undefined): Reading => (link ? le32(link.hardwareType).slice(0, 2) : ABSENT);
const portName = (port: Packet['inPort']): Reading => (port === 'unknown' ? undefined : linkName(port));
const familyNumber = ({ family }: Packet): Bytes => u8(family === 'IPv4' ? 2 : 10);

function connectionField(field: Field, packet: Packet): Reading {
  const connection = trackedBy(packet);
  if (!connection) return ABSENT;
  const { original, translated } = connection;
  switch (field) {
    case 'ct status':
      return le32(connection.status);
    case 'ct mark':
      return le32(connection.mark);
    case 'ct direction':
      return packet.turn === 'reply' ? YES : NO;
    case 'ct l3proto':
      return familyNumber(packet);
    case 'ct protocol':
      return u8(packet.protocol);
    case 'ct original saddr':
      return original.source;
    case 'ct original daddr':
      return original.destination;
    case 'ct original sport':
      return original.sourcePort;
    case 'ct original dport':
      return original.destinationPort;
    case 'ct reply saddr':
      return translated.destination;
    case 'ct reply daddr':
      return translated.source;
    case 'ct reply sport':
      return translated.destinationPort;
    case 'ct reply dport':
      return translated.sourcePort;
    default:
      return undefined;
  }
}

export function readField(field: Field, packet: Packet): Reading {
  switch (field) {
    case 'saddr':
      return packet.source;
    case 'daddr':
      return packet.destination;
    case 'l4proto':
      return u8(packet.protocol);
    case 'dport':
      return packet.destinationPort;
    case 'sport':
      return packet.sourcePort;
    case 'mark':
      return le32(packet.mark);
    case 'ct state':
      return le32(CT_STATE[packet.state ?? 'invalid']);
    case 'nfproto':
      return familyNumber(packet);
    case 'ether type':
      return be16(packet.family === 'IPv4' ? 0x0800 : 0x86dd);
    case 'frag-off':
      return DONT_FRAGMENT;
    case 'tcp flags':
      return packet.protocol === TCP ? TCP_FLAGS[packet.turn] : undefined;
    case 'pkttype':
      return NO;
    case 'iif':
      return le32(packet.input?.index ?? 0);
    case 'oif':
      return le32(packet.output?.index ?? 0);
    case 'iifname':
      return linkName(packet.input);
    case 'oifname':
      return linkName(packet.output);
    case 'iiftype':
      return hardwareType(packet.input);
    case 'oiftype':
      return hardwareType(packet.output);
    case 'physindev':
      return portName(packet.inPort);
    case 'physoutdev':
      return portName(packet.outPort);
    case 'physdev':
      return le32((packet.inPort ? 1 : 0) | (packet.outPort ? 2 : 0));
    case 'ipvs':
      return packet.ipvs ? YES : NO;
    case 'owned':
      return packet.owned ? YES : NO;
    // A connection reaches a transparent proxy only through TPROXY, where its trace has ended.
    case 'socket transparent':
    case 'extension header':
    case 'address of the other family':
      return ABSENT;
    default:
      return connectionField(field, packet);
  }
}
