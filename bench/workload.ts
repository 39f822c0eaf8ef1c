import { type Exporter, type KubeObject, type Lab, type LabNode, objects, sleep } from '../test/lab/harness/index.ts';

export const ENDPOINTS_EACH = 10;

/** What every section is given. */
export interface Bench {
  lab: Lab;
  /** A count or a duration, shrunk by --scale. */
  scaled: (full: number, least?: number) => number;
  /** The path of another build to compare with. run.sh turns a commit into one. */
  against?: string;
}

export function startExporter(node: LabNode, { audit = false, args = [] as string[] } = {}): Promise<Exporter> {
  return node.startExporter({ node: 24, api: audit, args });
}

/** Throws unless the exporter sees the healthy node that it is on: a blind one would be cheap. */
export async function requireHealthy(exporter: Exporter): Promise<void> {
  const { node, checks } = await exporter.findings();
  const bad = checks.filter(({ status, severity }) => severity !== 'info' && status !== 'ok' && status !== 'skipped');
  if (bad.length > 0) throw new Error(`${node} is not healthy: ${bad.map((check) => check.summary).join(' ')}`);
}

let lastAddress = 0;

/** Addresses repeat only after 64,000, in 10.244.0.0/16. Nothing is ever sent to them. */
function podAddress(): string {
  lastAddress = (lastAddress + 1) % 64_000;
  return `10.244.${Math.floor(lastAddress / 250)}.${(lastAddress % 250) + 1}`;
}

/** The ClusterIP Services of one namespace, each with one port and ten endpoints. */
export class Services {
  private readonly members: { service: KubeObject; addresses: string[] }[] = [];
  private made = 0;
  private changes = 0;

  constructor(
    private readonly lab: Lab,
    readonly namespace: string,
  ) {}

  private slice({ service, addresses }: Services['members'][number]): KubeObject {
    // As the EndpointSlice controller writes them, since every byte is parsed by each node.
    const slice = objects.endpointSlice(service, addresses);
    slice.endpoints = addresses.map((address) => ({
      addresses: [address],
      conditions: { ready: true, serving: true, terminating: false },
      nodeName: `worker-${address.split('.')[2]}`,
      targetRef: {
        kind: 'Pod',
        namespace: this.namespace,
        name: `${service.metadata.name}-${address.replaceAll('.', '-')}`,
        uid: '00000000-0000-4000-8000-000000000000',
      },
    }));
    return slice;
  }

  async add(count: number): Promise<this> {
    await this.lab.api.apply(objects.namespace(this.namespace));
    const added = Array.from({ length: count }, () => ({
      service: objects.service(`service-${this.made++}`, { namespace: this.namespace }),
      addresses: Array.from({ length: ENDPOINTS_EACH }, podAddress),
    }));
    await this.lab.api.createAll(added.flatMap((member) => [member.service, this.slice(member)]));
    this.members.push(...added);
    return this;
  }

  async removeOldest(): Promise<void> {
    const member = this.members.shift()!;
    await this.lab.api.delete(member.service);
    await this.lab.api.delete(this.slice(member));
  }

  /** Gives one endpoint of the next Service a new address. */
  async changeEndpoint(): Promise<void> {
    const member = this.members[this.changes++ % this.members.length]!;
    member.addresses = [...member.addresses.slice(1), podAddress()];
    const slice = this.slice(member);
    await this.lab.api.patch(slice, { endpoints: slice.endpoints });
  }
}

/** Starts an action so many times at a fixed rate, however long each takes, and waits for them all. */
export async function atRate(perSecond: number, count: number, action: () => Promise<unknown>): Promise<void> {
  const start = performance.now();
  const failures: unknown[] = [];
  const started = [];
  while (started.length < count && failures.length === 0) {
    started.push(action().catch((error: unknown) => failures.push(error)));
    await sleep(Math.max(0, start + (started.length * 1000) / perSecond - performance.now()));
  }
  await Promise.all(started);
  if (failures.length > 0) throw failures[0];
}
