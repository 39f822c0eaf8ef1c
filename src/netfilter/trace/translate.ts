// Address translation, as a rule sets it up and as conntrack applies it to the packets that follow.
import { be16, type Bytes } from '../bytes.ts';
import { CT_STATUS, type Packet, type Span, trackedBy, type Value } from '../packet.ts';
import type { Operand, Translation } from '../rule.ts';
import { read, type Scope } from './evaluate.ts';

export type Side = 'source' | 'destination';

const ANY_HIGH_PORT: Span = { low: be16(1024), high: be16(65_535) };

export const DONE: Record<Side, number> = { source: CT_STATUS.snatDone, destination: CT_STATUS.dnatDone };

/** Binds one side of a new connection, which no later rule can change. */
export function bind(packet: Packet, side: Side, address: Value, port: Value): Packet {
  const { connection } = packet;
  if (!connection) return packet;
  const { source, sourcePort, destination, destinationPort } = connection.translated;
  const changed =
    side === 'source'
      ? address !== packet.source || port !== packet.sourcePort
      : address !== packet.destination || port !== packet.destinationPort;
  const status = connection.status | DONE[side] | (changed ? CT_STATUS[side === 'source' ? 'snat' : 'dnat'] : 0);
  const { original, mark } = connection;
  if (side === 'source') {
    const translated = { source: address, sourcePort: port, destination, destinationPort };
    return { ...packet, source: address, sourcePort: port, connection: { original, translated, mark, status } };
  }
  const translated = { source, sourcePort, destination: address, destinationPort: port };
  return { ...packet, destination: address, destinationPort: port, connection: { original, translated, mark, status } };
}

/** The packet after the rule's translation; undefined if that is not known. `ownAddress` is for those that name none. */
export function translate(rule: Translation, scope: Scope, ownAddress: Bytes | undefined): Packet | undefined {
  const { packet } = scope;
  const side = rule.kind === 'dnat' || rule.kind === 'redirect' ? 'destination' : 'source';
  const bytesOf = (operand: Operand): Bytes | undefined => {
    const value = read(operand, scope);
    return typeof value === 'string' ? value : undefined;
  };
  const address = ownAddress ?? (rule.address ? bytesOf(rule.address) : packet[side]);
  let port: Value | undefined = side === 'source' ? packet.sourcePort : packet.destinationPort;
  if (rule.port && rule.lastPort) {
    const [low, high] = [bytesOf(rule.port), bytesOf(rule.lastPort)];
    port = low && high && side === 'source' ? { low, high } : undefined;
  } else if (rule.port) port = bytesOf(rule.port);
  else if (rule.randomPort && side === 'source') port = ANY_HIGH_PORT;
  return address === undefined || port === undefined ? undefined : bind(packet, side, address, port);
}

/** What conntrack does to one side of a later packet: a reply has the other side's translation undone. */
export function applyBinding(packet: Packet, side: Side): Packet {
  const connection = trackedBy(packet);
  if (!connection) return packet;
  const { original, translated, status } = connection;
  const isReply = packet.turn === 'reply';
  if (!(status & ((side === 'source') === isReply ? CT_STATUS.dnat : CT_STATUS.snat))) return packet;
  if (side === 'source') {
    return isReply
      ? { ...packet, source: original.destination, sourcePort: original.destinationPort }
      : { ...packet, source: translated.source, sourcePort: translated.sourcePort };
  }
  return isReply
    ? { ...packet, destination: original.source, destinationPort: original.sourcePort }
    : { ...packet, destination: translated.destination, destinationPort: translated.destinationPort };
}
