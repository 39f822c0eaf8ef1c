import type { CollectorDeclaration, Opened, Readers } from '../model/collector.ts';
import type { CollectorName, FactsByCollector } from '../model/snapshot.ts';
import type { NodeOptions, Sources } from '../sources/sources.ts';

export interface Collector<Name extends CollectorName = CollectorName> extends CollectorDeclaration<Name> {
  /**
   * Makes its reader or its witness, or says why it is off.
   * Every command loads every collector's file, so import costly code here, with `import()`.
   */
  open(
    options: NodeOptions,
    sources: Sources,
  ): Opened<FactsByCollector[Name]> | Promise<Opened<FactsByCollector[Name]>>;
}

/** Opens each collector that is turned on, unless one that it needs is off. */
export async function openCollectors(
  collectors: readonly Collector[],
  isOn: (name: CollectorName) => boolean,
  options: NodeOptions,
  sources: Sources,
): Promise<Readers> {
  const readers: Partial<Record<CollectorName, Opened<unknown>>> = {};
  for (const collector of collectors) {
    const { name, needs = [] } = collector;
    const misplaced = needs.find((needed) => !readers[needed]);
    if (misplaced) throw new Error(`the ${name} collector needs ${misplaced}, which must stand before it in the list`);
    const inherited = needs.map((needed) => readers[needed]).find((reader) => reader && 'state' in reader);
    readers[name] = isOn(name)
      ? (inherited ?? (await collector.open(options, sources)))
      : { state: 'disabled', why: `the ${name} collector is turned off` };
  }
  return readers as Readers;
}
