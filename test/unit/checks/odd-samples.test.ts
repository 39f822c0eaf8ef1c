import { expect, test } from 'vitest';
import { fixture } from '../../support/fake-kube-proxy.ts';
import { readPage, SimulatedNode } from '../../support/simulated-node.ts';

test.each(['1.32.3-iptables', '1.34.3-iptables'])('no single odd sample on the page of %s fails a check', (build) => {
  const failures = 'kubeproxy_sync_proxy_rules_nftables_sync_failures_total';
  const lines = fixture(build, 'metrics.txt')
    .split('\n')
    .filter((line) => /^(kubeproxy_|process_|rest_client_requests_total)/.test(line) && !line.startsWith(failures))
    .filter((line) => !line.includes('_bucket') || line.includes('le="0.001"'));
  lines.push(`${failures}${build === '1.34.3-iptables' ? '{ip_family="IPv4"}' : ''} 3`);
  const pageOf = (all: string[]) => readPage(`${all.join('\n')}\n`);
  const whole = pageOf(lines);

  for (const [index, line] of lines.entries()) {
    const node = new SimulatedNode(build);
    node.clock = Math.max(...Object.values(whole.syncedAt)) + 200;
    const odd = (value: string) => pageOf(lines.toSpliced(index, 1, line.replace(/\S+$/, value)));
    for (const page of [whole, odd('NaN'), whole, odd('-1'), whole]) {
      node.page = page;
      node.pass(5);
      const { findings, history } = node.assess();
      expect(
        findings.filter(({ status }) => status === 'failing'),
        line,
      ).toEqual([]);
      expect(history.run?.watchedSince, `${line} was taken for a restart`).toBe(5001);
    }
  }
});

test('a sync time that is NaN is unknown, and not a first sync that never ended', () => {
  const node = new SimulatedNode();
  node.page = readPage(
    fixture('1.34.3-iptables', 'metrics.txt').replace(/(last_timestamp_seconds\{.*\}) .*/g, '$1 NaN'),
  );
  node.pass(300);
  expect(node.verdict('sync_stale')).toBe('unknown not_reported');
});
