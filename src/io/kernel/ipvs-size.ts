// The size of the IPVS table in two system calls, where netlink takes one dump for each virtual server.
// The numbers are those of include/uapi/linux/ip_vs.h.
import { needIpvs } from './ipvs.ts';
import { getSocketOption } from './libc.ts';
import { FAMILY_NUMBER } from './netlink/requests.ts';
import type { KernelPaths } from './procfs.ts';

const IPPROTO_IP = 0;
const [IP_VS_SO_GET_INFO, IP_VS_SO_GET_SERVICES] = [1153, 1154];
// struct ip_vs_getinfo, struct ip_vs_get_services and struct ip_vs_service_entry
const INFO = { services: 8, bytes: 12 };
const FIRST_ENTRY = 8;
const ENTRY = { destinations: 44, bytes: 104 };

const ask = (option: number, value: Buffer): Promise<void> =>
  getSocketOption('counting the IPVS servers', FAMILY_NUMBER.IPv4, IPPROTO_IP, option, value);

/** Virtual and real servers together. This interface tells only of IPv4. */
export async function countIpvsServers(paths: KernelPaths): Promise<number> {
  needIpvs(paths);
  const info = Buffer.alloc(INFO.bytes);
  await ask(IP_VS_SO_GET_INFO, info);
  let count = info.readUInt32LE(INFO.services);
  const entries = Buffer.alloc(FIRST_ENTRY + count * ENTRY.bytes);
  entries.writeUInt32LE(count);
  await ask(IP_VS_SO_GET_SERVICES, entries);
  for (let at = FIRST_ENTRY; at < entries.length; at += ENTRY.bytes)
    count += entries.readUInt32LE(at + ENTRY.destinations);
  return count;
}
