import { expect, test } from 'vitest';
import { isNewerThanKnown } from '../../../src/proxy/versions.ts';
import { pathFacts, ruleSet, SimulatedNode } from '../../support/simulated-node.ts';

const BLOCKED = {
  service: 'shop/a',
  target: '10.96.1.1:80',
  origin: 'node',
  essential: false,
  problem: 'untranslated',
  obstacle: 'It ends here.',
  fix: 'Mend it.',
} as const;

function newerNode(build = '1.34.3-nftables'): SimulatedNode {
  const node = new SimulatedNode(build);
  node.page.version = 'v1.60.0';
  return node;
}

test('a version is newer than known from its first pre-release, and one that cannot be read is not', () => {
  const versions = ['v1.37.9', 'v1.38.0-alpha.1', 'v2.0.0', 'v0.0.0-master', undefined];
  expect(versions.map(isNewerThanKnown)).toEqual([false, true, true, false, false]);
});

test('rules that are understood pass, and the finding says that the version is newer', () => {
  const node = newerNode();
  expect(node.doubts()).toEqual([]);
  expect(node.finding('rules_missing').details).toEqual([expect.stringContaining('v1.60.0 is newer than')]);
});

test('rules that were never found are unknown, while a fault of the node is still found', () => {
  const node = newerNode();
  node.kernel.rules.sets = [];
  node.kernel.sysctl = new Map([['net.ipv4.ip_forward', 0]]);
  node.pass(300);
  expect(node.doubts()).toEqual(['rules_missing unknown', 'sysctl_wrong failing']);
  expect(node.finding('rules_missing')).toMatchObject({
    reason: 'newer_version',
    summary: expect.stringContaining('kube-proxy v1.60.0 is newer than this exporter knows (1.37)'),
  });
});

test('rules that were whole and then go are missing', () => {
  const node = newerNode();
  node.pass(10);
  node.kernel.rules.sets = [];
  expect(node.verdict('rules_missing')).toBe('failing services');
});

test("an older version's rules prove nothing about the layout", () => {
  const node = new SimulatedNode('1.34.3-nftables');
  node.pass(10);
  node.restartKubeProxy();
  node.page.version = 'v1.60.0';
  node.pass(10);
  node.sync();
  node.kernel.rules.sets = [ruleSet()];
  node.pass(10);
  expect(node.verdict('rules_missing')).toBe('unknown newer_version');
});

test('a metric that may have been renamed is no stuck sync, but failing syncs are', () => {
  const node = newerNode();
  node.page.syncedAt = {};
  node.pass(300);
  expect(node.verdict('sync_stale')).toBe('unknown newer_version');
  node.fail();
  expect(node.verdict('sync_stale')).toBe('failing first_sync');
});

test('no periodic sync is expected, but a change that waits is still found', () => {
  const node = newerNode();
  node.pass(10);
  node.skip(3 * 3600);
  expect(node.verdict('sync_stale')).toBe('ok');
  node.queue();
  node.pass(300);
  expect(node.verdict('sync_stale')).toBe('failing work_waiting');
});

test.for([
  ["another owner's rule", { blocked: [{ ...BLOCKED, problem: 'firewall' }] }, 'failing firewall'],
  ["kube-proxy's own chain", { blocked: [{ ...BLOCKED, restsOnLayout: true }] }, 'unknown newer_version'],
  [
    'both',
    {
      blocked: [
        { ...BLOCKED, restsOnLayout: true },
        { ...BLOCKED, problem: 'route' },
      ],
    },
    'failing route',
  ],
  ['rules that show no Service', { frontends: { sampled: 0, programmed: 0 } }, 'unknown newer_version'],
] as const)('traces that end at %s', ([, facts, verdict]) => {
  const node = newerNode();
  node.kernel.service_paths = pathFacts(facts);
  expect(node.verdict('service_path_blocked')).toBe(verdict);
});
