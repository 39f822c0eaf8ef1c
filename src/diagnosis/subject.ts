// A frontend to trace, with what is known of its Service from the API server.
import { type Family, familyIn } from '../lib/ip.ts';
import { nearest } from '../lib/nearest.ts';
import { listSome } from '../lib/text.ts';
import { BadQuestion, type ExplainedEndpoint, type ExplainedFrontend } from '../model/explanation.ts';
import { LOCAL, READY, SERVING, type ServiceRecord, TERMINATING } from '../model/kubernetes-records.ts';
import type { ClusterCache } from '../model/cluster-cache.ts';
import { backendsOf } from '../proxy/endpoints.ts';
import type { AddressTarget, ServiceTarget } from './question.ts';

export interface Subject {
  readonly frontend: ExplainedFrontend;
  readonly endpoints: readonly ExplainedEndpoint[];
  /** Absent where the endpoints come from the rules. */
  readonly record?: ServiceRecord;
}

/** The node's addresses of a family at which to try a NodePort, the likeliest first. */
export type NodeAddresses = (family: Family) => readonly string[];

function stateOf(flags: number): ExplainedEndpoint['state'] {
  if (flags & READY) return 'ready';
  return flags & SERVING && flags & TERMINATING ? 'terminating' : 'not ready';
}

export function subjectsOf(
  cluster: ClusterCache,
  service: string,
  record: ServiceRecord,
  nodeAddresses: NodeAddresses,
): Subject[] {
  return record.ports.flatMap((port) =>
    record.clusterIps.flatMap((clusterIp) => {
      const family = familyIn(clusterIp);
      const endpoints = backendsOf(cluster.slicesOf(service), family, port).map(({ address, flags }) => ({
        address,
        state: stateOf(flags),
        local: (flags & LOCAL) !== 0,
      }));
      const at = (kind: ExplainedFrontend['kind'], address: string, number = port.port): Subject => ({
        frontend: { protocol: port.protocol, address, port: number, kind, service, portName: port.name },
        endpoints,
        record,
      });
      const external = [...record.externalIps, ...record.ingressIps].filter((each) => familyIn(each) === family);
      return [
        at('ClusterIP', clusterIp),
        ...(port.nodePort ? nodeAddresses(family).slice(0, 1) : []).map((each) => at('NodePort', each, port.nodePort)),
        ...external.map((address) => at('external', address)),
      ];
    }),
  );
}

/** TCP is taken where a port has several protocols and none was asked for. */
export function preferTcp(subjects: readonly Subject[]): Subject[] {
  const tcp = subjects.find(({ frontend }) => frontend.protocol === 'TCP');
  return tcp ? [tcp] : subjects.slice(0, 1);
}

export function subjectsAtAddress(
  cluster: ClusterCache,
  { address, port, protocol }: AddressTarget,
  onNode: boolean,
): Subject[] {
  const found: Subject[] = [];
  for (const [service, record] of cluster.services) {
    if (!record.ports.some((each) => each.port === port || (onNode && each.nodePort === port))) continue;
    if (!onNode && ![record.clusterIps, record.externalIps, record.ingressIps].some((some) => some.includes(address)))
      continue;
    const all = subjectsOf(cluster, service, record, (family) =>
      onNode && family === familyIn(address) ? [address] : [],
    );
    found.push(
      ...all.filter(
        ({ frontend }) =>
          frontend.address === address &&
          frontend.port === port &&
          frontend.protocol === (protocol ?? frontend.protocol),
      ),
    );
  }
  return preferTcp(found);
}

export function noSuchService({ service }: ServiceTarget, known: Iterable<string>, where: string): BadQuestion {
  const names = [...new Set(known)];
  const sameName = names.filter((name) => name.split('/')[1] === service.split('/').at(-1)).slice(0, 3);
  const near = [...new Set([...sameName, ...nearest(service, names)])];
  const hint = near.length > 0 ? ` Did you mean ${near.join(' or ')}?` : '';
  return new BadQuestion('not_found', `there is no Service ${service} ${where}.${hint}`);
}

/** The subjects of the port that was asked for, by its name or by any of its numbers. */
export function onPort(subjects: readonly Subject[], { service, port, protocol }: ServiceTarget): Subject[] {
  const named = subjects.filter(
    ({ frontend }) =>
      (!port || port === frontend.portName || port === String(frontend.port)) &&
      frontend.protocol === (protocol ?? frontend.protocol),
  );
  if (named.length > 0)
    return subjects.filter(({ frontend }) => named.some((each) => each.frontend.portName === frontend.portName));
  const ports = subjects
    .filter(({ frontend }) => frontend.kind !== 'NodePort')
    .map(
      ({ frontend: each }) =>
        `${each.port}/${each.protocol.toLowerCase()}${each.portName ? ` (${each.portName})` : ''}`,
    );
  throw new BadQuestion('not_found', `${service} has no such port. It has ${listSome([...new Set(ports)], 10)}.`);
}

export function subjectsOfService(
  cluster: ClusterCache,
  target: ServiceTarget,
  nodeAddresses: NodeAddresses,
): Subject[] {
  const record = cluster.services.get(target.service);
  if (!record) {
    throw noSuchService(
      target,
      cluster.services.keys(),
      'with a ClusterIP (kube-proxy does not handle headless or ExternalName Services)',
    );
  }
  return onPort(subjectsOf(cluster, target.service, record, nodeAddresses), target);
}
