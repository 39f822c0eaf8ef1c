import { SECOND } from '../../lib/duration.ts';
import { Unavailable } from '../../model/reading.ts';
import type { Source } from '../../model/collector.ts';
import type { ArpFacts, ArpSettings } from '../../model/kernel-facts.ts';
import { type KernelPaths, missingFile, readSysctl } from './procfs.ts';

function readSettings(paths: KernelPaths, name: string): ArpSettings | undefined {
  const ignore = readSysctl(paths, `net/ipv4/conf/${name}/arp_ignore`);
  const announce = readSysctl(paths, `net/ipv4/conf/${name}/arp_announce`);
  return ignore === undefined || announce === undefined ? undefined : { ignore, announce };
}

export function arpSource(paths: KernelPaths): Source<ArpFacts> {
  return {
    deadlineMs: SECOND,
    read({ snapshot: { network } }) {
      const all = readSettings(paths, 'all');
      if (!all) throw missingFile(paths, 'sys/net/ipv4/conf/all/arp_ignore or arp_announce');
      if (network.state !== 'ok')
        throw new Unavailable('pending', `the uplinks are not known: ${network.why}`, network.fix);
      // An interface may have gone since the list was read.
      const uplinks = network.facts.uplinks.flatMap((uplink) => {
        const own = readSettings(paths, uplink.name);
        return own ? { ...uplink, own } : [];
      });
      return { all, uplinks };
    },
  };
}
