// Shapes of cluster that once stalled the exporter or filled its memory. Work is counted, never timed.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { AuditLoop } from '../../../../src/witnesses/drift/read-loop.ts';
import { STEPS_A_SECOND } from '../../../../src/witnesses/drift/change-allowance.ts';
import { collectGarbage } from '../../../../src/lib/collect-garbage.ts';
import { MINUTE, SECOND } from '../../../../src/lib/duration.ts';
import { ClusterCache } from '../../../../src/model/cluster-cache.ts';
import { type FrontendKey, packBackends, type Programmed } from '../../../../src/model/frontend.ts';
import { MOST_CLAIMS } from '../../../../src/proxy/desired.ts';
import type { KubeObject } from '../../../lab/harness/api-client.ts';
import { endpointSlice } from '../../../lab/harness/objects.ts';
import { contextOf } from '../../../support/rules/context.ts';
import { desiredOf, profileOf, put, service } from '../../../support/kubernetes/cluster.ts';

const MIB = 2 ** 20;
/** Endpoints that were unpacked: in all, and at most between two chances to serve a scrape. */
const work = vi.hoisted(() => ({ total: 0, unbroken: 0, longest: 0 }));
/** Lists of backends that were unpacked, to be compared. */
const compared = vi.hoisted(() => ({ lists: 0 }));

vi.mock('../../../../src/model/kubernetes-records.ts', async (original) => {
  const real = await original<typeof import('../../../../src/model/kubernetes-records.ts')>();
  const unpackEndpoints: typeof real.unpackEndpoints = (slice) => {
    const endpoints = real.unpackEndpoints(slice);
    work.total += endpoints.length;
    work.unbroken += endpoints.length;
    work.longest = Math.max(work.longest, work.unbroken);
    return endpoints;
  };
  return { ...real, unpackEndpoints };
});

vi.mock('../../../../src/model/frontend.ts', async (original) => {
  const real = await original<typeof import('../../../../src/model/frontend.ts')>();
  const unpackBackends: typeof real.unpackBackends = (backends) => (compared.lists++, real.unpackBackends(backends));
  return { ...real, unpackBackends };
});

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['performance'] });
  Object.assign(work, { total: 0, unbroken: 0, longest: 0 });
});
afterEach(() => void vi.useRealTimers());

const range = <Item>(length: number, item: (index: number) => Item) => Array.from({ length }, (_, at) => item(at));
const addresses = (prefix: string, count: number, from = 0) =>
  range(count, (at) => `${prefix}.${(from + at) >> 8}.${(from + at) & 255}`);
const ports = (count: number) => range(count, (at) => ({ name: `p${at}`, port: 1000 + at }));

async function heapUsed(): Promise<number> {
  // The caller's temporary values are let go meanwhile.
  await nextTurn();
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

/** Every frontend leads to the addresses that `kernel` gives, in strings of its own, as from a real reading. */
function auditOf(objects: KubeObject[], kernel: (key: FrontendKey) => string[], memoryBudgetBytes = 64 * MIB) {
  const cache = new ClusterCache();
  for (const object of objects) put(cache, object);
  const view = {
    cache,
    reflectors: [],
    confirm: async (agreed: readonly string[]) => ({ agreed, current: true }),
    catchUp: async () => performance.now(),
  };
  async function resolve(key: FrontendKey): Promise<Programmed> {
    // The real one yields here.
    work.unbroken = 0;
    const outcome = { kind: 'backends', backends: packBackends(kernel(key).map((ip) => `${ip}:8080`)) } as const;
    return { external: outcome, internal: outcome, defects: [] };
  }
  const list = async () => {
    const frontends = new Set(loop.desired.frontends());
    return {
      at: performance.now(),
      cpuMs: 0,
      frontends,
      describe: () => ({ isClusterIp: true }),
      whole: true,
      resolve,
    };
  };
  const timing = { intervalMs: 30 * SECOND, graceMs: MINUTE, memoryBudgetBytes };
  const loop: AuditLoop = new AuditLoop(view, profileOf(), { list, size: async () => undefined }, timing, async () => ({
    unanswered: [],
    answered: [],
  }));
  const look = () => {
    vi.advanceTimersByTime(MINUTE);
    // kube-proxy stands still.
    const run = { sampledAt: performance.now(), syncs: {} } as never;
    return loop.audit({ ...contextOf('iptables'), history: { run } }, MINUTE, true);
  };
  return { cache, loop, look };
}

it('the cache holds less than it estimates, and not less than a third of it', async () => {
  const before = await heapUsed();
  const { cache } = desiredOf([]);
  for (let n = 0; n < 5000; n++) {
    const object = service(`service-${n}`, `10.96.${n >> 8}.${n & 255}`);
    const pods = Array.from({ length: 10 }, (_, pod) => `10.${100 + pod}.${n >> 8}.${n & 255}`);
    for (const each of [object, endpointSlice(object, pods)]) put(cache, JSON.parse(JSON.stringify(each)));
  }
  const share = ((await heapUsed()) - before) / cache.bytes;
  expect(share).toBeGreaterThan(1 / 3);
  expect(share).toBeLessThan(1);
});

describe('Services that share an external IP', () => {
  const sharing = (services: number, portCount: number) =>
    range(services, (n) => {
      const object = service(`s${n}`, `10.96.${n >> 8}.${n & 255}`, {
        ports: ports(portCount),
        spec: { externalIPs: ['198.51.100.1'] },
      });
      return [object, endpointSlice(object, addresses('10.244', 1, n))];
    }).flat();
  const ownBackend = (key: FrontendKey) => [
    key.includes('198.51') ? '10.244.0.1' : `10.244.${/96\.(.*):/.exec(key)![1]}`,
  ];

  it('cost as much for each port when two have 1,000 ports', async () => {
    const { comparison } = await auditOf(sharing(2, 1000), ownBackend).look();
    expect(comparison.services.matching).toBe(2);
    expect(work).toMatchObject({ total: 4000, longest: 2 });
  });

  it('cost as much each when 1,000 claim one port', async () => {
    const { comparison } = await auditOf(sharing(1000, 1), ownBackend).look();
    expect(comparison.services.matching).toBe(1000);
    expect(work.total).toBe(1000);
  });

  it('are still searched for a foreign backend up to the limit', async () => {
    const kernel = (key: FrontendKey) => (key.includes('198.51') ? ['10.9.9.9'] : ownBackend(key));
    const { look } = auditOf(sharing(MOST_CLAIMS, 1), kernel);
    await look();
    expect((await look()).comparison.differences.stale_backend).toBe(1);
  });
});

describe('one drifted Service', () => {
  const old = addresses('10.245', 500);

  it('with 500 external IPs, 3 ports and 500 endpoints holds no more than is counted', async () => {
    const wide = service('wide', '10.96.0.9', { ports: ports(3), spec: { externalIPs: addresses('198.18', 500) } });
    const before = await heapUsed();
    const { loop, look } = auditOf([wide, endpointSlice(wide, addresses('10.244', 500))], () => old);
    await look();
    compared.lists = 0;
    const { comparison } = await look();
    expect(compared.lists).toBeLessThan(1503);
    expect(comparison.differences).toMatchObject({ missing_backend: 1503 * 500, stale_backend: 1503 * 500 });
    expect(loop.bytes).toBeLessThan(4 * MIB);
    // The test's own code is compiled meanwhile.
    expect((await heapUsed()) - before).toBeLessThan(loop.bytes + MIB);
    expect(work).toMatchObject({ total: 2 * 3 * 500, longest: 500 });
  }, 60_000);

  it('with many ports and slices takes in a burst of changes within the allowance, and is still found', async () => {
    const many = service('many', '10.96.0.9', { ports: ports(100) });
    const slice = (n: number, from: number) => endpointSlice(many, addresses('10.244', 5, from), { name: `many-${n}` });
    const { cache, look } = auditOf([many, ...range(100, (n) => slice(n, 5 * n))], () => old.slice(0, 5));
    await look();
    for (let n = 0; n < 100; n++) put(cache, slice(n, 1000 + 5 * n));
    expect(work.longest).toBeLessThan(STEPS_A_SECOND);
    await look();
    expect((await look()).comparison.drifted).toMatchObject([{ service: 'default/many', problem: 'no_backends' }]);
  }, 60_000);

  it('has its source ranges counted', () => {
    const bytesWith = (count: number) => {
      const spec = { loadBalancerSourceRanges: addresses('198.18', count).map((ip) => `${ip}/32`) };
      return auditOf([service('lb', '10.96.0.9', { loadBalancerIP: '198.51.100.1', spec })], () => []).cache.bytes;
    };
    expect(bytesWith(5000) - bytesWith(0)).toBeGreaterThan(5000 * '198.18.10.100/32'.length);
  });
});

describe('5,000 Services that have all drifted', () => {
  const cluster = () =>
    range(5000, (n) => {
      const object = service(`s${n}`, `10.96.${n >> 8}.${n & 255}`);
      return [object, endpointSlice(object, addresses('10.244', 10, 10 * n))];
    }).flat();
  const foreign = (key: FrontendKey) => range(10, (n) => `10.${n}.${/96\.(.*):/.exec(key)![1]}`);

  it('hold less than is counted for their differences, and not less than a third of it', async () => {
    const { cache, loop, look } = auditOf(cluster(), foreign);
    const before = await heapUsed();
    await look();
    expect((await look()).comparison.services.drifted).toBe(5000);
    const share = ((await heapUsed()) - before) / (loop.bytes - cache.bytes);
    expect(share).toBeGreaterThan(1 / 3);
    expect(share).toBeLessThan(1);
  }, 60_000);

  it('are followed as far as the budget has room, and the rest count as unchecked', async () => {
    const { loop, look } = auditOf(cluster(), foreign, 16 * MIB);
    await look();
    const { drifted, unchecked, matching } = (await look()).comparison.services;
    expect(loop.bytes).toBeLessThanOrEqual(16 * MIB);
    expect(drifted).toBeGreaterThan(100);
    expect({ matching, unchecked }).toEqual({ matching: 0, unchecked: 5000 - drifted });
    expect(unchecked).toBeGreaterThan(0);
  }, 60_000);
});
