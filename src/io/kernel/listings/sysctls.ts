import { existsSync, readdirSync } from 'node:fs';
import { messageOf } from '../../../lib/text.ts';
import type { Listing } from '../../../model/listing.ts';
import { type KernelPaths, missingFile, readSmallFile } from '../procfs.ts';

const ALL = /^/;
/** By folder under /proc/sys/net. They are chosen by name, since others there hold keys, such as tcp_fastopen_key. */
const WANTED: Record<string, RegExp> = {
  core: /^(somaxconn|netdev_max_backlog)$/,
  ipv4: /^(ip_forward|ip_local_port_range|ip_local_reserved_ports|ip_nonlocal_bind|fwmark_reflect|fib_multipath_hash_policy|tcp_(tw_reuse|timestamps|syncookies|mtu_probing))$/,
  netfilter: /^nf_conntrack_/,
  bridge: ALL,
  'ipv4/vs': ALL,
  'ipv4/neigh/default': /^gc_/,
  'ipv6/neigh/default': /^gc_/,
};
const WANTED_BY_LINK: Record<string, RegExp> = {
  'ipv4/conf':
    /^(forwarding|rp_filter|route_localnet|accept_local|src_valid_mark|proxy_arp|arp_(ignore|announce|filter))$/,
  'ipv6/conf': /^(forwarding|disable_ipv6|accept_ra|proxy_ndp)$/,
};

export function listSysctls(out: Listing, paths: KernelPaths): void {
  const root = `${paths.procfs}/sys/net`;
  if (!existsSync(root)) throw missingFile(paths, 'sys/net');
  // A folder is there only with its module, and an interface's goes with its pod.
  const namesIn = (folder: string): string[] =>
    existsSync(`${root}/${folder}`) ? readdirSync(`${root}/${folder}`) : [];
  const byLink = Object.entries(WANTED_BY_LINK).flatMap(([folder, wanted]) =>
    namesIn(folder).map((link) => [`${folder}/${link}`, wanted] as const),
  );
  for (const [folder, wanted] of [...Object.entries(WANTED), ...byLink]) {
    for (const name of namesIn(folder).filter((each) => wanted.test(each))) {
      // As sysctl writes it: a dot in an interface's name becomes a slash.
      const key = `net/${folder}/${name}`.replace(/[./]/g, (mark) => (mark === '.' ? '/' : '.'));
      let value;
      try {
        value = readSmallFile(`${root}/${folder}/${name}`);
      } catch (error) {
        out.lacks(messageOf(error));
      }
      if (value !== undefined) out.line(`${key} = ${value.trim().replace(/\s+/g, ' ')}`);
    }
  }
}
