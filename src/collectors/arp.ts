import { SECOND } from '../lib/duration.ts';
import { factsOf, Unavailable } from '../model/reading.ts';
import type { ReadContext } from '../model/collector.ts';
import type { ArpFacts, ArpSettings } from '../model/kernel-facts.ts';
import { type KernelPaths, missingFile, readSysctl } from '../io/kernel/procfs.ts';
import { type Metric, metric, scalar } from '../model/metric.ts';
import { effectiveArp, isStrict, strictArpNeed } from '../proxy/strict-arp.ts';
import type { Collector } from './collector.ts';

function readSettings(paths: KernelPaths, name: string): ArpSettings | undefined {
  const ignore = readSysctl(paths, `net/ipv4/conf/${name}/arp_ignore`);
  const announce = readSysctl(paths, `net/ipv4/conf/${name}/arp_announce`);
  return ignore === undefined || announce === undefined ? undefined : { ignore, announce };
}

function readArp(paths: KernelPaths, { snapshot: { network } }: ReadContext): ArpFacts {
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
}

const MOST_UPLINKS = 6;

function perUplink(setting: keyof ArpSettings): Metric {
  const help = `Effective arp_${setting}, for "all" and up to ${MOST_UPLINKS} uplinks, those that are not strict first.`;
  return metric(`kube_proxy_arp_${setting}`, ['interface'], help, ({ snapshot }, emit) => {
    const arp = factsOf(snapshot.arp);
    if (!arp) return;
    emit(arp.all[setting], { interface: 'all' });
    arp.uplinks
      .map((uplink) => ({ name: uplink.name, effective: effectiveArp(arp, uplink) }))
      .toSorted((a, b) => Number(isStrict(a.effective)) - Number(isStrict(b.effective)))
      .slice(0, MOST_UPLINKS)
      .forEach(({ name, effective }) => emit(effective[setting], { interface: name }));
  });
}

export const arpCollector: Collector<'arp'> = {
  name: 'arp',
  reads: 'arp_ignore and arp_announce on the uplinks',
  needs: ['network'],
  open: ({ paths }) => ({ deadlineMs: SECOND, read: (context) => readArp(paths, context) }),
  metrics: [
    metric(
      'kube_proxy_strict_arp_needed',
      [],
      'Whether strict ARP is declared, configured or inferred to be needed. 0 outside IPVS mode.',
      (input, emit) => {
        const mode = input.history.lastKnown?.mode;
        if (mode !== undefined) emit(mode === 'ipvs' && strictArpNeed(input).needed);
      },
    ),
    scalar(
      'kube_proxy_strict_arp_configured',
      "ipvs.strictARP in kube-proxy's configuration.",
      ({ history }) => history.lastKnown?.config?.strictArp,
    ),
    metric(
      'kube_proxy_strict_arp_effective',
      [],
      'Whether strict ARP is in effect on every uplink, so that none answers for or announces the addresses of other interfaces.',
      ({ snapshot }, emit) => {
        const arp = factsOf(snapshot.arp);
        if (arp?.uplinks.length) emit(arp.uplinks.every((uplink) => isStrict(effectiveArp(arp, uplink))));
      },
    ),
    perUplink('ignore'),
    perUplink('announce'),
  ],
};
