import { expect, test } from 'vitest';
import type { BlockedPath, PathFacts } from '../../../src/model/path-facts.ts';
import { pathFacts, SimulatedNode } from '../../support/simulated-node.ts';

const OBSTACLE = 'filter FORWARD: policy DROP (iptables-nft): no rule accepts it.';
const path = (changes: Partial<BlockedPath> = {}): BlockedPath => ({
  service: 'shop/a',
  target: '10.96.1.1:80',
  origin: 'pod',
  client: '10.244.1.7',
  essential: false,
  problem: 'firewall',
  obstacle: OBSTACLE,
  fix: 'Accept the pod range in FORWARD.',
  ...changes,
});

function findingWith(facts: Partial<PathFacts>) {
  const node = new SimulatedNode();
  node.kernel.service_paths = pathFacts(facts);
  return node.finding('service_path_blocked');
}

test('names the Services, the origin and the rule, and the command that shows more', () => {
  expect(findingWith({ blocked: [path(), path({ service: 'shop/b' })] })).toMatchObject({
    status: 'failing',
    reason: 'firewall',
    summary: `shop/a, shop/b cannot be reached from the node's pods (traced from 10.244.1.7). ${OBSTACLE}`,
    details: [expect.stringContaining('kube-proxy-exporter explain 10.96.1.1:80 --from=10.244.1.7')],
    remedy: 'Accept the pod range in FORWARD.',
  });
});

test.for([
  ['one Service', { blocked: [path()] }, 'warning'],
  ['the DNS', { blocked: [path({ essential: true })] }, 'critical'],
  ['the DNS from its own pod', { blocked: [path({ essential: true, origin: 'hairpin' })] }, 'warning'],
  ['every sampled Service', { blocked: [path()], allCutOff: true }, 'critical'],
] as const)('cutting off %s', ([, facts, severity]) => {
  expect(findingWith(facts).severity).toBe(severity);
});

test('passes within the grace, and says what is being confirmed', () => {
  const { status, details } = findingWith({ settling: [path()] });
  expect([status, details[0]]).toEqual(['ok', expect.stringMatching(/^This is being confirmed: shop\/a /)]);
});

test('does not pass when nothing was traced, and is undecided once kube-proxy has written Services since', () => {
  const node = new SimulatedNode();
  node.pass(60);
  node.kernel.service_paths = pathFacts({ frontends: { sampled: 0, programmed: 0 }, tracedAt: 60_000 });
  expect(node.verdict('service_path_blocked')).toMatch(/^skipped/);
  node.pass(5);
  node.sync();
  expect(node.verdict('service_path_blocked')).toBe('unknown outdated');
  for (const set of node.kernel.rules.sets) set.hasServices = set.hasServiceAddresses = false;
  expect(node.verdict('service_path_blocked')).toBe('unknown prevented');
});

test('names the backends that are cut off, and only warns', () => {
  const finding = findingWith({ blocked: [path({ essential: true, backends: ['10.244.2.5:53'] })] });
  expect([finding.severity, finding.summary]).toEqual([
    'warning',
    expect.stringMatching(/^The backend 10.244.2.5:53 of shop\/a /),
  ]);
});

test.for([
  ['the rules have changed since', { outdated: true }, 'unknown', /have changed/],
  ['forwarding is off', { sysctlOff: 'IP forwarding' }, 'unknown', /^Not checked, because IP forwarding is off/],
] as const)('does not pass when %s', ([, facts, status, summary]) => {
  expect(findingWith(facts)).toMatchObject({ status, summary: expect.stringMatching(summary) });
});

test('speaks only for the clients whose traces were decided', () => {
  const [undecided, delivered] = [
    { delivered: 0, blocked: 0, depends: 3 },
    { delivered: 3, blocked: 0, depends: 0 },
  ];
  const traces = { node: undecided, pod: undecided, outside: undecided, hairpin: undecided };
  expect(findingWith({ traces })).toMatchObject({ status: 'skipped', reason: 'undecidable' });
  expect(findingWith({ traces: { ...traces, node: delivered } }).summary).toMatch(/^Traces from the node itself to /);
});

test('gives what is cut off as data', () => {
  const backends = ['10.244.2.5:53', '10.244.2.6:53'];
  const { services, subjects } = findingWith({
    blocked: [path({ link: 'cni0', backends }), path({ client: undefined })],
  });
  expect(services).toEqual(['shop/a']);
  expect(subjects).toStrictEqual([
    ...backends.map((backend) => ({ service: 'shop/a', backend, client: '10.244.1.7', link: 'cni0' })),
    { service: 'shop/a' },
  ]);
});
