// The size of the IPVS table in two system calls, where netlink takes one dump for each virtual server.
// The numbers are those of include/uapi/linux/ip_vs.h.
import { needIpvs } from './ipvs.ts';
import { libc, systemError } from './libc.ts';
import { FAMILY_NUMBER } from './netlink/requests.ts';
import type { KernelPaths } from './procfs.ts';

const SOCK_DGRAM_CLOEXEC = 2 | 0o2000000;
const IPPROTO_IP = 0;
const [IP_VS_SO_GET_INFO, IP_VS_SO_GET_SERVICES] = [1153, 1154];
// struct ip_vs_getinfo, struct ip_vs_get_services and struct ip_vs_service_entry
const INFO = { services: 8, bytes: 12 };
const FIRST_ENTRY = 8;
const ENTRY = { destinations: 44, bytes: 104 };
const WHAT = 'counting the IPVS servers';

function ask(fd: number, option: number, buffer: Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32LE(buffer.length);
  if (libc().getsockopt(fd, IPPROTO_IP, option, buffer, length) < 0) throw systemError(WHAT, libc().errno());
  return buffer;
}

/** Virtual and real servers together. This interface tells only of IPv4. */
export function countIpvsServers(paths: KernelPaths): number {
  needIpvs(paths);
  const fd = libc().socket(FAMILY_NUMBER.IPv4, SOCK_DGRAM_CLOEXEC, 0);
  if (fd < 0) throw systemError(WHAT, libc().errno());
  try {
    let count = ask(fd, IP_VS_SO_GET_INFO, Buffer.alloc(INFO.bytes)).readUInt32LE(INFO.services);
    const entries = Buffer.alloc(FIRST_ENTRY + count * ENTRY.bytes);
    entries.writeUInt32LE(count);
    ask(fd, IP_VS_SO_GET_SERVICES, entries);
    for (let at = FIRST_ENTRY; at < entries.length; at += ENTRY.bytes)
      count += entries.readUInt32LE(at + ENTRY.destinations);
    return count;
  } finally {
    libc().close(fd);
  }
}
