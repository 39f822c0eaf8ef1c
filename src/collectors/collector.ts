import type { Logger } from 'pino';
import type { KernelPaths } from '../io/kernel/procfs.ts';
import type { CollectorDeclaration, Reader, Readers } from '../model/collector.ts';
import type { Gap } from '../model/reading.ts';
import type { CollectorName, FactsByCollector } from '../model/snapshot.ts';

/** What the flags and the environment tell the collectors. */
export interface CollectorOptions {
  readonly paths: KernelPaths;
  readonly log: Logger;
  /** The node is read for one report, so nothing can be left for a later round. */
  readonly oneShot: boolean;
  readonly nodeName: () => string;
  readonly nodeIp?: string;
  readonly kubeProxy: { readonly metricsUrl?: URL; readonly healthUrl?: URL; readonly timeoutMs: number };
  readonly kubeconfig?: string;
  readonly apiServer?: string;
  /** `--audit.interval`. */
  readonly intervalMs: number;
  /** `--audit.grace`, cut short for one report. */
  readonly graceMs: number;
  readonly memoryBudgetBytes: number;
}

type Opened<Name extends CollectorName> = Reader<FactsByCollector[Name]> | Gap;

export interface Collector<Name extends CollectorName = CollectorName> extends CollectorDeclaration<Name> {
  /**
   * Makes its reader, or says why it is off. `earlier` holds the readers of the collectors before it in the list.
   * Every command loads every collector's file, so import costly code here, with `import()`.
   */
  open(options: CollectorOptions, earlier: Partial<Readers>): Opened<Name> | Promise<Opened<Name>>;
}

/** Opens each collector that is turned on, unless one that it needs is off. */
export async function openCollectors(
  collectors: readonly Collector[],
  isOn: (name: CollectorName) => boolean,
  options: CollectorOptions,
): Promise<Readers> {
  const readers: Partial<Record<CollectorName, Reader<unknown> | Gap>> = {};
  for (const collector of collectors) {
    const { name, needs } = collector;
    const misplaced = needs.find((needed) => !readers[needed]);
    if (misplaced) throw new Error(`the ${name} collector needs ${misplaced}, which must stand before it in the list`);
    const inherited = needs.map((needed) => readers[needed]).find((reader) => reader && 'state' in reader);
    readers[name] = isOn(name)
      ? (inherited ?? (await collector.open(options, readers as Partial<Readers>)))
      : { state: 'disabled', why: `the ${name} collector is turned off` };
  }
  return readers as Readers;
}
