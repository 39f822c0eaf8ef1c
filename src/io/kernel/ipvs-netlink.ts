// The IPVS table over generic netlink, which needs NET_ADMIN. The numbers are those of include/uapi/linux/ip_vs.h.
import type { Family } from '../../lib/ip.ts';
import { protocolFromNumber } from '../../lib/protocol.ts';
import { errorCode } from '../../lib/text.ts';
import type { Bytes } from '../../netfilter/bytes.ts';
import { MAX_IPVS_SERVERS, type OnServer, type RealServer, type VirtualServer } from './ipvs-servers.ts';
import { type Attribute, attribute } from '../../lib/netlink-attributes.ts';
import type { NetlinkRequest } from './netlink/messages.ts';
import { FAMILY_NUMBER, familyFromNumber } from './netlink/requests.ts';
import { collect, netlink } from './netlink/socket.ts';

const NETLINK_GENERIC = 16;
const HEADER_BYTES = 4;
const CONTROLLER = { type: 16, getFamily: 3, familyId: 1, familyName: 2 };
const GET = { services: 4, destinations: 8 };
const OBJECT = { service: 1, destination: 2 };
const SERVICE = { family: 1, protocol: 2, address: 3, port: 4, mark: 5, flags: 7, timeout: 8 };
const PERSISTENT = 1;
const DESTINATION = { address: 1, port: 2, method: 3, weight: 4, active: 7, inactive: 8, family: 11 };

function request(type: number, command: number, dump: boolean, ...attributes: Buffer[]): NetlinkRequest {
  const payload = Buffer.concat([Buffer.from([command, 1, 0, 0]), ...attributes]);
  return { protocol: NETLINK_GENERIC, type, dump, payload, what: 'reading the IPVS table' };
}

function familyIn(value: Attribute): Family {
  const family = familyFromNumber(value.u16());
  if (!family) throw new RangeError('an IPVS server is neither IPv4 nor IPv6');
  return family;
}

const addressIn = (value: Attribute, family: Family): string => value.ip(0, family === 'IPv4' ? 4 : 16);

/** `identity` is the attributes that name it in a request, as a string, which takes far less memory than a Buffer. */
function decodeService(
  service: Attribute,
): Omit<VirtualServer, 'realServers'> & { identity: string; persistentSeconds: number } {
  const family = familyIn(service.need(SERVICE.family));
  const protocol = service.find(SERVICE.mark) ? undefined : protocolFromNumber(service.need(SERVICE.protocol).u16());
  const naming = service.children().filter(({ type }) => type <= SERVICE.mark);
  const parts = naming.map(({ type, buffer, start, end }) => attribute(type, buffer.subarray(start, end)));
  return {
    family,
    frontend: protocol && {
      protocol,
      address: addressIn(service.need(SERVICE.address), family),
      port: service.need(SERVICE.port).be16(),
    },
    persistentSeconds: service.need(SERVICE.flags).u32() & PERSISTENT ? service.need(SERVICE.timeout).u32() : 0,
    identity: attribute(OBJECT.service, parts).toString('latin1'),
  };
}

function decodeDestination(destination: Attribute, serviceFamily: Family): RealServer {
  const ownFamily = destination.find(DESTINATION.family);
  // The kernel's counts can dip below zero while a connection changes state.
  const count = (type: number): number => Math.max(0, destination.need(type).u32() | 0);
  return {
    address: addressIn(destination.need(DESTINATION.address), ownFamily ? familyIn(ownFamily) : serviceFamily),
    port: destination.need(DESTINATION.port).be16(),
    weight: destination.need(DESTINATION.weight).u32(),
    activeConnections: count(DESTINATION.active),
    inactiveConnections: count(DESTINATION.inactive),
  };
}

/** Asking for the IPVS family loads its module: call this only where /proc/net/ip_vs exists. */
async function messageType(signal: AbortSignal, transport = netlink): Promise<number> {
  let type = 0;
  const lookUp = request(CONTROLLER.type, CONTROLLER.getFamily, false, attribute(CONTROLLER.familyName, 'IPVS'));
  await transport(lookUp, signal, (payload) => {
    type = payload.after(HEADER_BYTES).need(CONTROLLER.familyId).u16();
  });
  return type;
}

/** The real servers of one virtual server, or undefined if there is no such one. */
export async function readVirtualServer(
  protocol: number,
  address: Bytes,
  port: Bytes,
  signal: AbortSignal,
): Promise<(RealServer & { masquerades: boolean })[] | undefined> {
  const type = await messageType(signal);
  const family = address.length === 4 ? 'IPv4' : 'IPv6';
  const identity = attribute(OBJECT.service, [
    attribute(SERVICE.family, Buffer.from([FAMILY_NUMBER[family], 0])),
    attribute(SERVICE.protocol, Buffer.from([protocol, 0])),
    attribute(SERVICE.address, Buffer.from(address.padEnd(16, '\0'), 'latin1')),
    attribute(SERVICE.port, Buffer.from(port, 'latin1')),
  ]);
  try {
    await netlink(request(type, GET.services, false, identity), signal, () => {});
  } catch (error) {
    if (errorCode(error) === 'ESRCH') return undefined;
    throw error;
  }
  return collect(request(type, GET.destinations, true, identity), signal, (payload) => {
    const destination = payload.after(HEADER_BYTES).need(OBJECT.destination);
    return { ...decodeDestination(destination, family), masquerades: destination.need(DESTINATION.method).u32() === 0 };
  });
}

export async function dumpIpvs(signal: AbortSignal, onServer: OnServer, transport = netlink): Promise<void> {
  const type = await messageType(signal, transport);
  let count = 0;
  async function dump<Item>(query: NetlinkRequest, object: number, decode: (one: Attribute) => Item): Promise<Item[]> {
    const items: Item[] = [];
    await transport(query, signal, (payload) => {
      if (++count > MAX_IPVS_SERVERS) throw new RangeError(`the IPVS table has over ${MAX_IPVS_SERVERS} servers`);
      items.push(decode(payload.after(HEADER_BYTES).need(object)));
    });
    return items;
  }

  const services = await dump(request(type, GET.services, true), OBJECT.service, decodeService);
  for (const { family, frontend, identity, persistentSeconds } of services) {
    const query = request(type, GET.destinations, true, Buffer.from(identity, 'latin1'));
    const realServers = await dump(query, OBJECT.destination, (each) => decodeDestination(each, family));
    onServer({ family, frontend, realServers }, persistentSeconds);
  }
}
