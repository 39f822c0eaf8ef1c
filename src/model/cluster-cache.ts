import { isDeepStrictEqual } from 'node:util';
import type { Family } from '../lib/ip.ts';
import type { NodeRecord, ServiceRecord, SliceRecord } from './kubernetes-records.ts';

/** Told of each real change to a Service or its slices, with the Service as it was. */
export type Listener = (service: string, before: ServiceRecord | undefined) => void;

// What the heap holds for each, with room for the rules that are read against it. A unit test keeps these honest.
const SERVICE_BYTES = 600;
const FRONTEND_BYTES = 300;
const SOURCE_RANGE_BYTES = 50;
const SLICE_BYTES = 500;
const BYTES_PER_PACKED_CHARACTER = 8;
const NO_SLICES: readonly SliceRecord[] = [];

function serviceBytes(record: ServiceRecord | undefined): number {
  if (!record) return 0;
  const { ports, clusterIps, externalIps, ingressIps, proxyIngressIps, sourceRanges } = record;
  const addresses = clusterIps.length + externalIps.length + ingressIps.length + proxyIngressIps.length;
  const frontends = ports.length * addresses + ports.filter(({ nodePort }) => nodePort).length * clusterIps.length;
  return SERVICE_BYTES + FRONTEND_BYTES * frontends + SOURCE_RANGE_BYTES * sourceRanges.length;
}

function sliceBytes(record: SliceRecord | undefined): number {
  return record ? SLICE_BYTES + BYTES_PER_PACKED_CHARACTER * record.endpoints.length * (record.ports.length || 1) : 0;
}

/** The audit's copy of the cluster. Keys are `namespace/name`. */
export class ClusterCache {
  readonly services = new Map<string, ServiceRecord>();
  readonly slices = new Map<string, SliceRecord>();
  readonly deleting = new Map<string, number>();
  readonly listeners = new Set<Listener>();
  /** How many Services each family has. One that never had any has no entry. */
  readonly servicesByFamily = new Map<Family, number>();
  node?: NodeRecord;
  bytes = 0;
  private readonly slicesByService = new Map<string, readonly SliceRecord[]>();

  /** The same array until one of them changes. */
  slicesOf(service: string): readonly SliceRecord[] {
    return this.slicesByService.get(service) ?? NO_SLICES;
  }

  setService(key: string, record: ServiceRecord | undefined): void {
    const before = this.services.get(key);
    if (isDeepStrictEqual(before, record)) return;
    if (record) this.services.set(key, record);
    else this.services.delete(key);
    if (record?.deletingSince) this.deleting.set(key, record.deletingSince);
    else this.deleting.delete(key);
    this.countFamilies(before, -1);
    this.countFamilies(record, 1);
    this.bytes += serviceBytes(record) - serviceBytes(before);
    for (const listener of this.listeners) listener(key, before);
  }

  setSlice(key: string, record: SliceRecord | undefined): void {
    const before = this.slices.get(key);
    if (isDeepStrictEqual(before, record)) return;
    if (record) this.slices.set(key, record);
    else this.slices.delete(key);
    this.bytes += sliceBytes(record) - sliceBytes(before);
    // A slice can be relabelled to another Service.
    for (const service of new Set([before?.service, record?.service])) {
      if (service === undefined) continue;
      const others = this.slicesOf(service).filter((slice) => slice !== before);
      const slices = others.concat(record?.service === service ? [record] : []);
      if (slices.length > 0) this.slicesByService.set(service, slices);
      else this.slicesByService.delete(service);
      for (const listener of this.listeners) listener(service, this.services.get(service));
    }
  }

  private countFamilies(record: ServiceRecord | undefined, step: number): void {
    for (const address of record?.clusterIps ?? []) {
      const family = address.includes(':') ? 'IPv6' : 'IPv4';
      this.servicesByFamily.set(family, (this.servicesByFamily.get(family) ?? 0) + step);
    }
  }
}

/** What direct reads of the API server say of the cache. */
export interface Confirmation {
  /** The Services on which they and the watches agree. */
  readonly agreed: readonly string[];
  /** Nothing disagreed, so the watches are trusted for the other Services too. */
  readonly current: boolean;
}
