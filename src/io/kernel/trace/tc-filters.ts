import { routeDump } from '../netlink/requests.ts';
import { collect } from '../netlink/socket.ts';

// From linux/rtnetlink.h and pkt_sched.h.
const [HEADER_BYTES, KIND, INGRESS] = [20, 1, 0xfffffff2];

/** Whether tc runs a BPF program on what arrives by this link. */
export async function hasIngressBpfFilter(index: number, signal: AbortSignal): Promise<boolean> {
  const request = routeDump('tc filters');
  request.payload.writeUInt32LE(index, 4);
  request.payload.writeUInt32LE(INGRESS, 12);
  return (await collect(request, signal, (payload) => payload.after(HEADER_BYTES).find(KIND)?.text())).includes('bpf');
}
