import { joinHostPort } from '../../../lib/ip.ts';
import type { Listing } from '../../../model/listing.ts';
import { Unavailable } from '../../../model/reading.ts';
import { readServers } from '../ipvs.ts';
import type { KernelPaths } from '../procfs.ts';
import { words } from './words.ts';

export async function listIpvs(out: Listing, paths: KernelPaths): Promise<void> {
  let count = 0;
  await readServers(paths, out.signal, ({ family, frontend, realServers }, persistentSeconds) => {
    count++;
    const name = frontend && `${frontend.protocol} ${joinHostPort(frontend.address, frontend.port)}`;
    out.line(
      words(
        name ?? `${family} by firewall mark or another protocol`,
        persistentSeconds && `persistent ${persistentSeconds}`,
      ),
    );
    for (const { address, port, weight, activeConnections, inactiveConnections } of realServers) {
      out.line(
        `  -> ${joinHostPort(address, port)} weight ${weight} active ${activeConnections} inactive ${inactiveConnections}`,
      );
    }
  });
  if (count === 0) throw new Unavailable('absent', 'IPVS has no virtual server');
}
