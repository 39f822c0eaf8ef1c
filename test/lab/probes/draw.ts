// What a seed stands for: a network, its pods and policies, and what happens to it. Nodes are given by their indexes.
import { createHash } from 'node:crypto';
import { Random } from '../audit/shapes.ts';
import { type CniName, CNIS } from '../networks/index.ts';

/** The nodes that run kube-proxy and the exporter. A cut is of the first, and the second looks on. */
export const WATCHED = [0, 1];

export interface Draw {
  seed: number;
  cni: CniName;
  ipv6: boolean;
  mode: 'iptables' | 'nftables';
  nodes: number;
  services: { backendsOn: number[]; deniesAll: boolean }[];
  dns: { backendsOn: number[]; onlyFromPods: boolean };
  /** Each calls every Service and DNS, twice a second. */
  clients: { on: number; onlyToDns: boolean }[];
  /** Their routes and endpoints stay. */
  vanished: number[];
  /** Whether it comes after the exporters have seen the network work, or before they start. */
  cut?: 'later' | 'from the start';
}

export function drawFrom(seed: number): Draw {
  // Neighbouring seeds would otherwise begin alike.
  const random = new Random(createHash('sha256').update(String(seed)).digest().readUInt32BE());
  const cni = random.pick((Object.keys(CNIS) as CniName[]).filter((name) => !CNIS[name].needsGuest));
  const policy = (oneIn: number) => random.oneIn(oneIn) && CNIS[cni].enforce !== undefined;
  const all = Array.from({ length: 2 + random.below(5) }, (_, index) => index);
  const vanished = random.oneIn(2) ? random.some(all.slice(WATCHED.length), 1 + random.below(4)) : [];
  const living = all.filter((node) => !vanished.includes(node));
  const somewhere = (count: number) => Array.from({ length: count }, () => random.pick(all));

  const services = Array.from({ length: 1 + random.below(4) }, () => ({
    backendsOn: somewhere(1 + random.below(2)),
    deniesAll: policy(2),
  }));
  // A cut that no Service crosses is no outage, and a cluster whose DNS has vanished is not healthy.
  services[0]!.backendsOn.push(random.pick(living.slice(1)));
  const dns = { backendsOn: [random.pick(living), ...somewhere(random.below(2))], onlyFromPods: policy(4) };
  const clients = WATCHED.filter(() => !random.oneIn(4)).map((on) => ({ on, onlyToDns: policy(4) }));
  // Without traffic, a network that never answered looks like one that drops the probes.
  const cut = random.oneIn(4) && clients[0]?.on === 0 ? 'from the start' : 'later';
  return {
    seed,
    cni,
    ipv6: random.oneIn(4),
    mode: random.pick(['iptables', 'nftables'] as const),
    nodes: all.length,
    services,
    dns,
    clients,
    vanished,
    // By turns, so that any few seeds hold both.
    ...(seed % 2 === 1 && { cut }),
  };
}
