import { hostname, loadavg, machine, uptime } from 'node:os';
import { formatDuration, SECOND } from '../../../lib/duration.ts';
import type { HostFacts } from '../../../model/kernel-facts.ts';
import type { Listing } from '../../../model/listing.ts';
import type { Reading } from '../../../model/reading.ts';
import { type KernelPaths, readSmallFile } from '../procfs.ts';

const NETWORK_MODULE =
  /^(nf|xt_|x_tables|ip_|ip6|ipt|ipip|br_|bridge|ebt|veth|vxlan|geneve|wireguard|dummy|openvswitch|sctp)/;

export function listHost(out: Listing, paths: KernelPaths, host: Reading<HostFacts>): void {
  out.line(`hostname: ${hostname()}`);
  out.line(`architecture: ${machine()}`);
  out.line(`uptime: ${formatDuration(uptime() * SECOND)}`);
  out.line(`load: ${loadavg().join(' ')}`);
  if (host.state === 'ok') {
    out.line(`kernel: ${host.facts.kernelRelease}`);
    out.line(`cpus: ${host.facts.cpus}`);
    out.line(`memory: ${Math.round(host.facts.memoryBytes / 2 ** 20)} MiB`);
  } else out.lacks(host.why);
  const modules = readSmallFile(`${paths.procfs}/modules`)?.match(/^\w+/gm) ?? [];
  out.line(
    `network modules: ${
      modules
        .filter((name) => NETWORK_MODULE.test(name))
        .sort()
        .join(' ') || 'none listed'
    }`,
  );
}
