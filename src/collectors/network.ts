import { lookup } from 'node:dns/promises';
import { MINUTE } from '../lib/duration.ts';
import { canonicalIp, splitHostPort } from '../lib/ip.ts';
import type { Reader } from '../model/collector.ts';
import type { NetworkFacts } from '../model/kernel-facts.ts';
import { IPVS_INTERFACE } from '../model/network.ts';
import { readAddresses, readLinks } from '../io/kernel/interfaces.ts';
import { readDefaultRoutes } from '../io/kernel/routes.ts';
import { afterIpvsSync, pacedReader } from './pacing.ts';
import { describeTopology } from '../topology/links.ts';
import type { Collector } from './collector.ts';
import type { NodeOptions } from '../sources/sources.ts';

const LOOKUP_PERIOD_MS = 5 * MINUTE;

/** The last known addresses of the API server's name. It never waits: a sick node's resolver may hang. */
class RememberedLookup {
  #addresses: string[] = [];
  #nextAt = 0;

  constructor(readonly name: string) {}

  addresses(): string[] {
    if (performance.now() >= this.#nextAt) {
      this.#nextAt = Infinity;
      lookup(this.name, { all: true })
        .then((found) => (this.#addresses = found.flatMap(({ address }) => canonicalIp(address) ?? [])))
        .finally(() => (this.#nextAt = performance.now() + LOOKUP_PERIOD_MS))
        .catch(() => {});
    }
    return this.#addresses;
  }
}

function networkReader({ nodeIp }: NodeOptions): Reader<NetworkFacts> {
  let apiName: RememberedLookup | undefined;
  return pacedReader(async ({ signal, history }) => {
    const [links, addresses] = [await readLinks(signal), await readAddresses(signal)];
    const defaultRoutes = await readDefaultRoutes(signal);
    const topology = describeTopology({ links, addresses, defaultRoutes }, history.lastKnown?.config?.clusterCidrs);
    const ipvsIndex = links.find(({ name }) => name === IPVS_INTERFACE)?.index;
    const ownAddresses = addresses.filter(({ index }) => index !== ipvsIndex).map(({ address }) => address);
    const hosts = (history.lastKnown?.apiHosts ?? []).map(
      (host) => splitHostPort(host)?.host ?? host.replace(/^\[|\]$/g, ''),
    );
    const name = topology.serviceAddresses.size > 0 ? hosts.find((host) => !canonicalIp(host)) : undefined;
    if (name && name !== apiName?.name) apiName = new RememberedLookup(name);
    const apiAddresses = [
      ...hosts.flatMap((host) => canonicalIp(host) ?? []),
      ...(name && apiName ? apiName.addresses() : []),
    ];
    return { ...topology, ownAddresses, nodeIp, apiAddresses };
  }, afterIpvsSync());
}

export const networkCollector: Collector<'network'> = {
  name: 'network',
  reads: 'interfaces, addresses and default routes',
  open: networkReader,
};
