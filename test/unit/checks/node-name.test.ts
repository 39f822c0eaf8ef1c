import { expect, test } from 'vitest';
import { SimulatedNode } from '../../support/simulated-node.ts';

function nodeWith(told: string | undefined, override: string | undefined, hostname = 'n1') {
  const node = new SimulatedNode(undefined, { nodeName: told, hostname });
  node.config.nodeName = override;
  return node;
}

test.each([
  ['n1', 'n1', 'host', 'ok'],
  ['N1', undefined, 'N1', 'ok'],
  ['n1', 'other', 'n1', 'failing override'],
  ['n1', '$(node_name)', 'n1', 'failing unexpanded'],
  ['n1.example.com', undefined, 'n1', 'failing hostname'],
  ['$(NODE_NAME)', 'n1', 'n1', 'unknown bad_node_name'],
  [undefined, 'other', 'n1', 'skipped not_declared'],
  ['', 'other', 'n1', 'skipped not_declared'],
])('told %j, with the override %j on the host %j, the verdict is %s', (told, override, hostname, verdict) => {
  expect(nodeWith(told, override, hostname).verdict('node_name_mismatch')).toBe(verdict);
});

test('is critical only once a Local Service is affected, and never advises a restart', () => {
  const node = nodeWith('n1', 'other');
  expect(node.finding('node_name_mismatch').severity).toBe('warning');
  node.page.withoutLocalEndpoints.external.IPv4 = 1;
  expect(node.finding('node_name_mismatch').severity).toBe('critical');
  expect(node.finding('node_name_mismatch').remedy).not.toMatch(/restart/i);
});

test("a differing hostname is critical only with a 404 that is kube-proxy's own", () => {
  const node = nodeWith('n1.example.com', undefined);
  node.page.withoutLocalEndpoints.external.IPv4 = 1;
  expect(node.finding('node_name_mismatch').severity).toBe('warning');
  node.page.apiGets.not_found = 6;
  expect(node.finding('node_name_mismatch').severity).toBe('critical');
  node.page.shared = true;
  expect(node.finding('node_name_mismatch').severity).toBe('warning');
});
