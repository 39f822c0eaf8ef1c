import { expect, it } from 'vitest';
import { flowFacts, MOST_TRACKED, StaleFlows } from '../../../../src/witnesses/stale-udp/stale-flows.ts';
import { MINUTE } from '../../../../src/lib/duration.ts';
import type { UdpFlow } from '../../../../src/witnesses/stale-udp/stale-flows.ts';
import { type Endpoint, endpointSlice } from '../../../lab/harness/objects.ts';
import { desiredOf, service } from '../../../support/kubernetes/cluster.ts';

const dns = service('dns', '10.96.0.10', { ports: [{ port: 53, nodePort: 30053, protocol: 'UDP' }] });
const ENDPOINTS = [
  '10.0.0.1',
  { address: '10.0.0.2', ready: false, terminating: true },
  { address: '10.0.0.3', ready: false, serving: false },
];
const pinned: UdpFlow = {
  family: 'IPv4',
  id: 1,
  timeoutSeconds: 120,
  translated: true,
  replied: true,
  source: '10.0.1.1',
  sourcePort: 4000,
  destination: '10.96.0.10',
  destinationPort: 53,
  replySource: '10.0.0.9',
  replySourcePort: 8080,
};
const untranslated = { translated: false, replied: false, replySource: '10.96.0.10', replySourcePort: 53 };

/** What is stale after each of four dumps, half a minute apart. */
function follow(flowAt: (dump: number) => Partial<UdpFlow>, endpoints: Endpoint[] = ENDPOINTS) {
  const flows = new StaleFlows(desiredOf([dns, endpointSlice(dns, endpoints)]));
  const states = [];
  for (let dump = 0; dump < 4; dump++) {
    const [reading, now] = [flows.startDump(['192.0.2.10']), (dump * MINUTE) / 2];
    reading.add({ ...pinned, ...flowAt(dump) }, now);
    reading.end(now);
    states.push(
      flowFacts(flows.overdue(MINUTE, -Infinity)).examples[0]?.kind ?? (flows.isSettling(MINUTE) ? '?' : 'ok'),
    );
  }
  return states.join(' ');
}

it.each([
  ['a removed backend', {}, 'stale_backend'],
  ['a backend that does not serve', { replySource: '10.0.0.3' }, 'stale_backend'],
  ['an old port of a backend', { replySource: '10.0.0.1', replySourcePort: 53 }, 'stale_backend'],
  ['a removed backend by a NodePort', { destination: '192.0.2.10', destinationPort: 30053 }, 'stale_backend'],
  ['the Service address itself', untranslated, 'untranslated'],
])('a flow in use past the grace is stale if it leads to %s', (_, flow, kind) => {
  expect(follow(() => flow)).toBe(`? ? ? ${kind}`);
});

it.each([
  ['leads to a ready backend', { replySource: '10.0.0.1' }],
  ['leads to one that serves while it terminates', { replySource: '10.0.0.2' }],
  ['is for no Service', { destination: '198.51.100.1' }],
  ["is for another host's NodePort", { destination: '192.0.2.11', destinationPort: 30053 }],
  ['is answered at the Service address', { ...untranslated, replied: true }],
])('a flow is fine if it %s', (_, flow) => {
  expect(follow(() => flow)).toBe('ok ok ok ok');
});

it('an untranslated flow is fine while the Service has no backend to offer', () => {
  expect(follow(() => untranslated, [])).toBe('ok ok ok ok');
});

it('a flow that is only running out is not stale, nor is a new one from the same port', () => {
  expect(follow((dump) => ({ timeoutSeconds: 120 - 30 * dump }))).toBe('? ? ok ok');
  expect(follow((dump) => ({ id: dump }))).toBe('? ok ok ok');
});

it('keeps a bounded number of flows', () => {
  const flows = new StaleFlows(desiredOf([dns]));
  const dump = flows.startDump([]);
  for (let id = 0; id < 2 * MOST_TRACKED; id++) dump.add({ ...pinned, id }, 0);
  dump.end(0);
  expect(flows.size).toBe(MOST_TRACKED);
});
