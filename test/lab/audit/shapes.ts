// Seeded random Services of every shape that kube-proxy treats in a way of its own.
import { type KubeObject, objects } from '../harness/index.ts';

export class Random {
  constructor(private state: number) {}

  /** A whole number below the limit, from a 32-bit linear congruential generator's high bits. */
  below(limit: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * limit);
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }

  some<T>(items: readonly T[], count: number): T[] {
    const rest = [...items];
    return Array.from({ length: Math.min(count, rest.length) }, () => rest.splice(this.below(rest.length), 1)[0]!);
  }
}

export const ZONE_LABEL = 'topology.kubernetes.io/zone';
export const ZONES = ['zone-a', 'zone-b'];

export const SHAPES = [
  'plain',
  'headless',
  'external-name',
  'proxy-name',
  'empty',
  'internal-local',
  'external-local',
  'both-local',
  'zone-hints',
  'annotated-hints',
  'node-hints',
  'affinity',
  'dual-stack',
  'ipv6',
  'sctp',
  'ip-mode-proxy',
  'source-ranges',
  'external-ips',
  'terminating',
  'duplicates',
] as const;
export type Shape = (typeof SHAPES)[number];

/** kube-proxy programs nothing for these. */
export const SKIPPED: readonly Shape[] = ['headless', 'external-name', 'proxy-name'];

/** Among them are the nodes' range, and one that holds the pods'. */
const SOURCE_RANGES = ['192.0.2.0/24', '203.0.113.0/24', '10.0.0.0/8', '198.51.100.7/32', '2001:db8:2::/64'];

type Family = 'IPv4' | 'IPv6';

/** Makes Services and their slices. Beside the trait that its shape names, each gets others at random. */
export class Shapes {
  private addresses = 0;

  constructor(
    private readonly random: Random,
    private readonly namespace: string,
    private readonly nodeNames: readonly string[],
  ) {}

  private externalAddress(family: Family): string {
    const n = ++this.addresses;
    return family === 'IPv4' ? `198.18.${n >> 8}.${n & 255}` : `2001:db8:1::${n.toString(16)}`;
  }

  private podAddress(family: Family): string {
    const n = ++this.addresses;
    return family === 'IPv4' ? `10.244.${128 + (n >> 8)}.${n & 255}` : `fd00:244::${n.toString(16)}`;
  }

  affinity(sticky: boolean): object {
    const clientIP = { timeoutSeconds: this.random.pick([1, 600, 10_800, 86_400]) };
    return { sessionAffinity: sticky ? 'ClientIP' : 'None', sessionAffinityConfig: sticky ? { clientIP } : null };
  }

  sourceRanges(): string[] {
    return this.random.some(SOURCE_RANGES, 1 + this.random.below(3));
  }

  service(name: string, shape: Shape): KubeObject {
    const { random, namespace } = this;
    const has = (trait: Shape, oneIn: number) => shape === trait || random.oneIn(oneIn);
    if (shape === 'external-name') {
      const externalName = random.pick(['db.example.com', 'db.example.com.']);
      return objects.service(name, { namespace, spec: { type: 'ExternalName', externalName } });
    }
    const ports = Array.from({ length: 1 + random.below(2) }, (_, index): objects.Port => {
      const protocol = shape === 'sctp' ? 'SCTP' : random.pick(['TCP', 'TCP', 'UDP'] as const);
      return { name: `p${index}`, port: 80 + index, targetPort: 8080 + index, protocol };
    });
    if (ports.length === 1 && random.oneIn(2)) delete ports[0]!.name;
    if (shape === 'headless') {
      const metadata = { labels: { 'service.kubernetes.io/headless': '' } };
      return objects.service(name, { namespace, ports, metadata, spec: { clusterIP: 'None' } });
    }

    const dual = random.pick<Family[]>([
      ['IPv4', 'IPv6'],
      ['IPv6', 'IPv4'],
    ]);
    const ipFamilies: Family[] = shape === 'ipv6' ? ['IPv6'] : has('dual-stack', 5) ? dual : ['IPv4'];
    const needsBalancer = ['ip-mode-proxy', 'source-ranges', 'external-local', 'both-local'].includes(shape);
    const type = needsBalancer ? 'LoadBalancer' : random.pick(['ClusterIP', 'ClusterIP', 'NodePort', 'LoadBalancer']);
    const externalIPs = has('external-ips', 6) ? dual.map((family) => this.externalAddress(family)) : undefined;
    const external = type !== 'ClusterIP' || externalIPs;
    const policy = (trait: Shape) => (shape === 'both-local' || has(trait, 5) ? 'Local' : 'Cluster');
    const spec = {
      type,
      ipFamilies,
      ipFamilyPolicy: ipFamilies.length > 1 ? 'RequireDualStack' : 'SingleStack',
      externalIPs,
      internalTrafficPolicy: policy('internal-local'),
      externalTrafficPolicy: external ? policy('external-local') : undefined,
      ...this.affinity(has('affinity', 6)),
      ...(type === 'LoadBalancer' && {
        allocateLoadBalancerNodePorts: !random.oneIn(4),
        loadBalancerSourceRanges: has('source-ranges', 5) ? this.sourceRanges() : undefined,
      }),
    };
    const metadata = {
      labels: shape === 'proxy-name' ? { 'service.kubernetes.io/service-proxy-name': 'other' } : undefined,
      annotations: has('annotated-hints', 8) ? { 'service.kubernetes.io/topology-mode': 'Auto' } : undefined,
    };
    const service = objects.service(name, { namespace, ports, spec, metadata });
    if (type !== 'LoadBalancer') return service;
    const ipMode = has('ip-mode-proxy', 6) ? 'Proxy' : 'VIP';
    const ingress = [...dual.map((family) => ({ ip: this.externalAddress(family), ipMode })), { hostname: 'lb.test' }];
    return { ...service, status: { loadBalancer: { ingress } } };
  }

  private endpoint(shape: Shape, family: Family, mayBeLocal: boolean): Exclude<objects.Endpoint, string> {
    const { random, nodeNames } = this;
    const draining = { ready: false, serving: true, terminating: true };
    const states = [{}, {}, {}, { ready: undefined }, { ready: false, serving: false }, draining];
    const leaving = [draining, draining, { ...draining, serving: false }, { ...draining, serving: undefined }];
    const forZones = [{ name: random.pick(ZONES) }];
    const forNodes = shape === 'node-hints' ? random.some(nodeNames, 2).map((name) => ({ name })) : undefined;
    return {
      address: this.podAddress(family),
      nodeName: mayBeLocal ? random.pick([...nodeNames, 'elsewhere', undefined]) : 'elsewhere',
      // One endpoint without a hint turns them all off.
      hints: shape.endsWith('hints') && !random.oneIn(15) ? { forZones, forNodes } : undefined,
      ...random.pick<object>(shape === 'terminating' ? leaving : states),
    };
  }

  /** Two a family, under the same names each time. */
  slices(service: KubeObject, shape: Shape, size = 6): KubeObject[] {
    const families: Family[] = service.spec.ipFamilies ?? ['IPv4'];
    return families.flatMap((addressType) => {
      // In IPVS mode each local endpoint costs a run of ipset.
      const fill = (count: number) => Array.from({ length: count }, (_, n) => this.endpoint(shape, addressType, n < 8));
      const first = shape === 'empty' ? [] : fill(size - this.random.below(4));
      const second = shape === 'empty' ? [] : shape === 'duplicates' ? first.slice(0, 2) : fill(this.random.below(3));
      return [first, second].map((members, index) => {
        const name = `${service.metadata.name}-${addressType.toLowerCase()}-${index}`;
        const slice = objects.endpointSlice(service, members, { name, addressType });
        // As in the middle of a rollout that moves a named port.
        if (index === 1 && shape !== 'duplicates' && this.random.oneIn(4)) slice.ports[0].port = 9090;
        return slice;
      });
    });
  }
}
