// kube-proxy's settings as text that can be compared across nodes: equal behaviour gives equal text.
import { canonicalCidr } from '../lib/cidrs.ts';
import { SECOND } from '../lib/duration.ts';
import { canonicalIp, familyOf, isLoopback } from '../lib/ip.ts';
import { printable } from '../lib/text.ts';
import type { History } from '../model/history.ts';
import type { ProxyConfig } from '../model/kube-proxy-facts.ts';

const MAX_VALUE_LENGTH = 120;

/** A long value ends in a digest of the whole, so that a difference in the part that was cut still shows. */
function bounded(value: string): string {
  if (value.length <= MAX_VALUE_LENGTH) return printable(value);
  let digest = 0;
  for (let index = 0; index < value.length; index++) digest = (Math.imul(digest, 31) + value.charCodeAt(index)) >>> 0;
  return printable(value, MAX_VALUE_LENGTH - 9) + digest.toString(16).padStart(8, '0');
}

const canonical = (ranges: readonly string[]): string[] => ranges.map((range) => canonicalCidr(range) ?? range);
const listed = (items: readonly string[]): string => [...new Set(items)].toSorted().join(',') || 'none';
const timeouts = (byField: Record<string, number> = {}): string =>
  listed(Object.entries(byField).map(([field, ms]) => `${field}=${ms / SECOND}s`));

/** The address, if the range holds just one and it is not loopback. Such a range differs from node to node. */
function soleAddress(range: string): string | undefined {
  const [address = '', length] = range.split('/');
  return length === (familyOf(address) === 'IPv6' ? '128' : '32') && !isLoopback(address) ? address : undefined;
}

function nodePortAddresses(mode: string, config: ProxyConfig, nodeIp: string | undefined): string {
  const entries = canonical(config.nodePortAddresses);
  if (entries.length === 0) return mode === 'nftables' ? 'primary' : 'all';
  if (entries.includes('all') || entries.every((entry) => entry.endsWith('/0'))) return 'all';
  // Up to 1.35, /configz shows the addresses that `primary` stands for: one for each family.
  const addresses = entries.flatMap((entry) => soleAddress(entry) ?? []);
  const own = canonicalIp(nodeIp ?? '');
  const isOwn = !own || addresses.includes(own) || addresses.includes(canonicalIp(config.bindAddress ?? '') ?? '');
  if (new Set(addresses.map(familyOf)).size === entries.length && isOwn) return 'primary';
  return listed(entries.map((entry) => (soleAddress(entry) ? 'single-address' : entry)));
}

/** Each way to recognise pods' traffic has one setting of its own, and ignores the others. */
function localDetection(config: ProxyConfig): Record<string, string> {
  const detectLocalMode = config.detectLocalMode || 'ClusterCIDR';
  switch (detectLocalMode) {
    case 'ClusterCIDR':
      return { detectLocalMode, clusterCIDR: listed(canonical(config.clusterCidrs)) };
    case 'BridgeInterface':
      return { detectLocalMode, 'detectLocal.bridgeInterface': config.podBridge ?? 'none' };
    case 'InterfaceNamePrefix':
      return { detectLocalMode, 'detectLocal.interfaceNamePrefix': config.podInterfacePrefix ?? 'none' };
    default:
      return { detectLocalMode };
  }
}

function settingsOfMode(mode: string, config: ProxyConfig): Record<string, string | boolean> {
  if (mode === 'iptables') return { 'iptables.localhostNodePorts': config.localhostNodePorts ?? true };
  if (mode !== 'ipvs') return {};
  return {
    'ipvs.scheduler': config.ipvsScheduler ?? 'rr',
    'ipvs.strictARP': config.strictArp ?? false,
    'ipvs.excludeCIDRs': listed(canonical(config.ipvsExcludeCidrs)),
    'ipvs.timeouts': timeouts(config.ipvsTimeoutsMs),
  };
}

/** At most 12 settings, named as in kube-proxy's configuration file. One that a version lacks has its old behaviour. */
export function trafficSettings(known: History['lastKnown'], nodeIp: string | undefined): Map<string, string> {
  const { mode, config } = known ?? {};
  if (!mode) return new Map();
  const settings = config && {
    nodePortAddresses: nodePortAddresses(mode, config, nodeIp),
    masqueradeAll: config.masqueradeAll ?? false,
    masqueradeBit: config.masqueradeBit ?? 14,
    ...localDetection(config),
    ...settingsOfMode(mode, config),
    'conntrack.timeouts': timeouts(config.conntrackTimeoutsMs),
    'conntrack.tcpBeLiberal': config.tcpBeLiberal ?? false,
  };
  return new Map(Object.entries({ mode, ...settings }).map(([setting, value]) => [setting, bounded(String(value))]));
}
