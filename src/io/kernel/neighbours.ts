// Where the node's neighbours are: their hardware addresses, and the bridge ports that those were learned on.
import type { BridgeEntry, Neighbour } from '../../model/network.ts';
import { familyFromNumber, routeDump } from './netlink/requests.ts';
import { collect } from './netlink/socket.ts';

// From linux/neighbour.h.
const [GET_NEIGHBOURS, HEADER_BYTES, AF_BRIDGE] = [30, 12, 7];
const NDA = { address: 1, hardware: 2, master: 9 };
const NUD_NOARP = 0x40;

export function readNeighbours(signal: AbortSignal): Promise<Neighbour[]> {
  return collect(routeDump(GET_NEIGHBOURS, HEADER_BYTES, 'listing neighbours'), signal, (payload) => {
    const entry = payload.after(HEADER_BYTES);
    const [address, hardware] = [entry.find(NDA.address), entry.find(NDA.hardware)?.bytes()];
    return address && hardware && familyFromNumber(payload.u8(0)) && !(payload.u16(8) & NUD_NOARP)
      ? { address: address.ip(), hardware, index: payload.u32(4) }
      : undefined;
  });
}

export function readBridgeTable(signal: AbortSignal): Promise<BridgeEntry[]> {
  const request = routeDump(GET_NEIGHBOURS, HEADER_BYTES, "listing the bridges' addresses");
  request.payload[0] = AF_BRIDGE;
  return collect(request, signal, (payload) => {
    const entry = payload.after(HEADER_BYTES);
    const [hardware, bridge] = [entry.find(NDA.hardware)?.bytes(), entry.find(NDA.master)?.u32()];
    return hardware && bridge ? { hardware, bridge, port: payload.u32(4) } : undefined;
  });
}
