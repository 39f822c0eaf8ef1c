import { type ApiClient, type KubeObject, objects } from '../harness/index.ts';
import { type Random, type Shape, SHAPES, Shapes, SKIPPED } from './shapes.ts';
import type { TraitVictim } from './trait-damage.ts';

interface Member {
  shape: Shape;
  service: KubeObject;
  slices: KubeObject[];
  clusterIPs: string[];
  size?: number;
}

/** The Services of one namespace, made and changed at random. */
export class RandomCluster {
  private readonly members = new Set<Member>();
  private readonly shapes: Shapes;
  private made = 0;

  constructor(
    private readonly api: ApiClient,
    private readonly random: Random,
    private readonly namespace: string,
    private readonly nodeNames: readonly string[],
  ) {
    this.shapes = new Shapes(random, namespace, nodeNames);
  }

  /** Those that kube-proxy programs. */
  get proxied(): TraitVictim[] {
    return [...this.members]
      .filter(({ shape }) => !SKIPPED.includes(shape))
      .map(({ service, clusterIPs, slices }) => ({
        name: `${this.namespace}/${service.metadata.name}`,
        clusterIPs,
        ingressIPs: (service.status?.loadBalancer.ingress ?? []).flatMap(({ ip }: { ip?: string }) => ip ?? []),
        endpoints: slices.flatMap((slice) => slice.endpoints),
      }));
  }

  async add(shape: Shape, size?: number): Promise<void> {
    const service = this.shapes.service(`${shape}-${++this.made}`, shape);
    if (size) service.spec = { ports: service.spec.ports.slice(0, 1), ipFamilies: ['IPv4'] };
    if (size) delete service.status;
    const slices = this.shapes.slices(service, shape, size);
    await this.api.createAll(slices);
    const { spec } = await this.api.create(service);
    this.members.add({ shape, service, slices, clusterIPs: spec.clusterIPs ?? [], size });
  }

  /** A load balancer with a ready endpoint on every node. */
  async addOnEveryNode(spec: object): Promise<void> {
    const number = ++this.made;
    const options = { namespace: this.namespace, loadBalancerIP: `198.19.0.${number}`, spec };
    const service = objects.service(`everywhere-${number}`, options);
    const members = this.nodeNames.map((nodeName, index) => ({ address: `10.244.${100 + index}.${number}`, nodeName }));
    const slices = [objects.endpointSlice(service, members, { name: `${service.metadata.name}-ipv4-0` })];
    await this.api.createAll(slices);
    this.members.add({ shape: 'plain', service, slices, clusterIPs: (await this.api.create(service)).spec.clusterIPs });
  }

  async addEveryShape(): Promise<void> {
    for (const shape of SHAPES) await this.add(shape);
  }

  /** Plain Services with at least so many IPv4 endpoints between them. */
  async addEndpoints(count: number): Promise<void> {
    for (let added = 0; added < count; added += 100) await this.add('plain', 103);
  }

  async change(times: number): Promise<void> {
    const { api, random } = this;
    const newEndpoints = async (member: Member) => {
      member.slices = this.shapes.slices(member.service, member.shape, member.size);
      for (const slice of member.slices) await api.apply(slice);
    };
    const changes = [
      newEndpoints,
      newEndpoints,
      async ({ service, shape }: Member) => {
        if (SKIPPED.includes(shape)) return;
        const policy = () => random.pick(['Local', 'Cluster']);
        const externalTrafficPolicy = service.spec.externalTrafficPolicy && policy();
        await api.patch(service, { spec: { internalTrafficPolicy: policy(), externalTrafficPolicy } });
      },
      async ({ service, shape }: Member) => {
        if (SKIPPED.includes(shape)) return;
        const fenced = service.spec.type === 'LoadBalancer' && random.oneIn(2);
        const loadBalancerSourceRanges = fenced ? this.shapes.sourceRanges() : null;
        await api.patch(service, { spec: { ...this.shapes.affinity(random.oneIn(2)), loadBalancerSourceRanges } });
      },
      async (member: Member) => {
        // No controller deletes the slices, and kube-proxy must cope with either order.
        for (const object of random.some([member.service, ...member.slices], Infinity)) await api.delete(object);
        this.members.delete(member);
        await this.add(member.shape, member.size);
      },
    ];
    for (let done = 0; done < times; done++) await random.pick(changes)(random.pick([...this.members]));
  }
}
