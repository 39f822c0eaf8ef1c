// One node's Services, and every connection that can be made to them.
import { type KubeObject, type LabNode, objects } from '../harness/index.ts';
import { ADDRESSES, addressesOf, BACKEND_PORT, type Dual, FAMILIES, type Family } from './topology.ts';

const ORIGINS = ['node', 'routed', 'bridged', 'outside'] as const;
const SERVICE_PORTS = [80, 443, 5432];

export interface Connection {
  service: string;
  frontend: 'ClusterIP' | 'NodePort' | 'load balancer';
  origin: (typeof ORIGINS)[number];
  family: Family;
  address: string;
  port: number;
  backends: { address: string; port: number }[];
  /** Whether it works while only kube-proxy has written rules. */
  works: boolean;
}

interface Shape {
  name: string;
  backends: Dual[];
  onNode?: boolean;
  policy?: 'Local';
  targetPort?: number;
}

/** Addresses and ports are fixed by the node's number, so that a seed always gives the same rules. */
export function planServices(node: LabNode, number: number): { manifests: KubeObject[]; connections: Connection[] } {
  const shapes: Shape[] = [
    { name: 'remote', backends: [ADDRESSES.remote] },
    { name: 'remote-pair', backends: [ADDRESSES.remote, ADDRESSES.remotePeer] },
    { name: 'routed', backends: [ADDRESSES.routed], onNode: true },
    { name: 'bridged', backends: [ADDRESSES.bridged], onNode: true },
    { name: 'bridged-peer', backends: [ADDRESSES.bridgedPeer], onNode: true },
    { name: 'host-network', backends: [addressesOf(node)], onNode: true },
    { name: 'local', backends: [ADDRESSES.routedPeer], onNode: true, policy: 'Local' },
    { name: 'local-elsewhere', backends: [ADDRESSES.remotePeer], policy: 'Local' },
    { name: 'not-listening', backends: [addressesOf(node)], onNode: true, targetPort: BACKEND_PORT + 1 },
    { name: 'empty', backends: [] },
  ];
  const manifests: KubeObject[] = [];
  const connections: Connection[] = [];

  for (const [index, { name, backends, onNode, policy, targetPort = BACKEND_PORT }] of shapes.entries()) {
    const id = (number + 1) * 20 + index;
    const clusterIP: Dual = { 4: `10.96.1.${id}`, 6: `fd00:96::1:${id}` };
    const ingress: Dual = { 4: `203.0.113.${id}`, 6: `2001:db8:113::${id}` };
    const port = SERVICE_PORTS[index % SERVICE_PORTS.length]!;
    const nodePort = 30_000 + id;
    const service = objects.service(name, {
      namespace: node.name,
      ports: [{ name: 'tcp', port, targetPort, nodePort }],
      spec: {
        type: 'LoadBalancer',
        ipFamilyPolicy: 'RequireDualStack',
        ipFamilies: ['IPv4', 'IPv6'],
        clusterIP: clusterIP[4],
        clusterIPs: [clusterIP[4], clusterIP[6]],
        ...(policy && { externalTrafficPolicy: policy, healthCheckNodePort: nodePort + 1000 }),
      },
    });
    service.status = { loadBalancer: { ingress: FAMILIES.map((family) => ({ ip: ingress[family] })) } };
    manifests.push(service);

    for (const family of FAMILIES) {
      const members = backends.map((backend) => ({ address: backend[family], nodeName: onNode ? node.name : 'other' }));
      manifests.push(objects.endpointSlice(service, members, { addressType: `IPv${family}` }));
      const frontends = [
        { frontend: 'ClusterIP', address: clusterIP[family], port },
        { frontend: 'NodePort', address: addressesOf(node)[family], port: nodePort },
        { frontend: 'load balancer', address: ingress[family], port },
      ] as const;
      for (const frontend of frontends) {
        for (const origin of ORIGINS) {
          const external = origin === 'outside' && frontend.frontend !== 'ClusterIP';
          // IPVS mode falls back to the other nodes' endpoints.
          const dropped = policy && !onNode && external && node.kubeProxy.mode !== 'ipvs';
          connections.push({
            ...frontend,
            service: name,
            origin,
            family,
            backends: members.map(({ address }) => ({ address, port: targetPort })),
            works: members.length > 0 && targetPort === BACKEND_PORT && !dropped,
          });
        }
      }
    }
  }
  return { manifests, connections };
}
