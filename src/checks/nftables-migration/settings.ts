// Blockers that the node's versions and kube-proxy's configuration show.
import { listSome, printable } from '../../lib/text.ts';
import { atLeast, parseVersion } from '../../lib/version.ts';
import type { ProxyConfig } from '../../model/kube-proxy-facts.ts';
import { factsOf } from '../../model/reading.ts';
import { effectiveArp, isOnLink, silences } from '../../proxy/strict-arp.ts';
import { hasNftablesMode } from '../../proxy/versions.ts';
import type { View } from '../check.ts';
import type { Observed } from './blocker.ts';

/** kube-proxy gives every backend the same weight, so these two are alike. */
const ROUND_ROBIN = ['rr', 'wrr'];

export function kernelVersion({ snapshot }: View): Observed[] {
  const release = factsOf(snapshot.host)?.kernelRelease;
  const version = parseVersion(release);
  if (!version) return [{ unchecked: "the kernel's version, which could not be read" }];
  if (atLeast(version, 5, 13)) return [];
  const evidence = `The kernel is ${release}, and kube-proxy refuses to start in nftables mode before 5.13.`;
  return [{ reason: 'kernel_too_old', evidence, fix: "Upgrade the node's kernel." }];
}

export function kubeProxyVersion({ history: { lastKnown } }: View): Observed[] {
  const ready = hasNftablesMode(lastKnown?.version);
  if (ready === undefined) return [{ unchecked: "kube-proxy's version, which it does not report" }];
  if (ready) return [];
  const evidence = `kube-proxy is ${lastKnown?.version}. nftables mode is missing or alpha before 1.31.`;
  return [{ reason: 'kube_proxy_too_old', evidence, fix: 'Upgrade kube-proxy. The mode is stable from 1.33.' }];
}

export function ipvsScheduler({ ipvsScheduler: scheduler = 'rr' }: ProxyConfig): Observed[] {
  if (ROUND_ROBIN.includes(scheduler)) return [];
  const evidence = `ipvs.scheduler is ${printable(scheduler, 40)}, and nftables mode always picks a backend at random.`;
  const fix =
    'Give sessionAffinity: ClientIP to the Services whose clients must stay with one backend, then try ipvs.scheduler: rr.';
  return [{ reason: 'ipvs_scheduler', evidence, fix }];
}

/** A load balancer's address has an announcer of its own. A bare externalIP often has only kube-ipvs0. */
export function ipvsArp({ snapshot }: View): Observed[] {
  const [network, arp, ipset] = [factsOf(snapshot.network), factsOf(snapshot.arp), factsOf(snapshot.ipset)];
  if (!network || !arp || !ipset) return [{ unchecked: 'whether an externalIP relies on ARP answers from this node' }];
  const answering = arp.uplinks.filter((uplink) => !silences(effectiveArp(arp, uplink).ignore));
  const addresses = [...network.serviceAddresses].filter(
    (address) =>
      answering.some((uplink) => isOnLink(address, uplink)) && !ipset.loadBalancerAddresses.includes(address),
  );
  if (addresses.length === 0) return [];
  const evidence = `This node answers ARP for ${listSome(addresses)} on kube-ipvs0, and nftables mode has no such interface.`;
  const fix = 'Route the address to the nodes or have a load balancer announce it, then set ipvs.strictARP: true.';
  return [{ reason: 'ipvs_arp', evidence, fix }];
}

/** nftables mode reads these from a section of its own. */
export function masquerading({ masqueradeAll, masqueradeBit, nftablesMasqueradeBit }: ProxyConfig): Observed[] {
  const found: Observed[] = [];
  if (masqueradeBit !== undefined && nftablesMasqueradeBit !== undefined && masqueradeBit !== nftablesMasqueradeBit) {
    found.push({
      reason: 'masquerade_bit',
      evidence: `iptables.masqueradeBit is ${masqueradeBit}, but nftables mode would use bit ${nftablesMasqueradeBit}, which another program may need.`,
      fix: `Set nftables.masqueradeBit: ${masqueradeBit} in kube-proxy's configuration.`,
    });
  }
  if (masqueradeAll) {
    found.push({
      unchecked:
        'whether masqueradeAll would stay on. In a configuration file, set nftables.masqueradeAll: true as well',
    });
  }
  return found;
}
