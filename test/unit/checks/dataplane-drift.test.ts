import { expect, it } from 'vitest';
import type { Comparison } from '../../../src/model/audit-facts.ts';
import { dataplaneDrift } from '../../../src/checks/dataplane-drift.ts';
import { SECOND } from '../../../src/lib/duration.ts';
import { contextOf } from '../../support/rules/context.ts';

const NONE = { matching: 0, settling: 0, drifted: 0, unrecognised: 0, unchecked: 0 };

function judge(comparison: Partial<Comparison>, proxyNodeName = 'n1') {
  const { snapshot, history } = contextOf('iptables', { nodeName: proxyNodeName });
  const page = { apiGets: { not_found: 0 }, withoutLocalEndpoints: { internal: {}, external: { IPv4: 1 } } };
  const readings = {
    audit: { state: 'ok', facts: { comparison: { drifted: [], droppedByProxyBug: 0, ...comparison } } },
    kubeproxy: { state: 'ok', facts: { mode: 'iptables', config: history.lastKnown!.config, page } },
  };
  const policy = { kubeProxyExpected: 'yes', nodeName: 'n1' };
  return dataplaneDrift.judge({
    snapshot: { ...snapshot, ...readings },
    history: { ...history, run: {} },
    policy,
    now: 45 * SECOND,
  } as never);
}

const drift = (count: number): Partial<Comparison> => ({
  services: { ...NONE, drifted: count },
  drifted: [{ service: 'default/web', problem: 'no_backends', details: [] }],
});

it('gives the age of the reading, and tells apart what matched, what differs and what was not read', () => {
  const services = { ...NONE, matching: 7, settling: 1, unchecked: 2 };
  expect(judge({ services, settling: ['default/web'], readSince: 0 })).toMatchObject({
    status: 'ok',
    summary: expect.stringMatching(/for 7 Services, as read within the last 45 ?s/),
    details: [expect.stringMatching(/being confirmed: default\/web\.$/), expect.stringMatching(/^2 Services changed/)],
  });
});

it('advises a restart only where one can help', () => {
  expect(judge(drift(1)).remedy).toMatch(/^Restart/);
  expect(judge({ ...drift(2), droppedByProxyBug: 1 }).remedy).toMatch(/^Restart.*Upgrade/);
  const remedies = [judge({ ...drift(1), droppedByProxyBug: 1 }).remedy, judge(drift(1), 'n2').remedy];
  expect(remedies).toEqual([expect.stringMatching(/^Upgrade/), expect.stringContaining('--hostname-override')]);
  expect(remedies.join()).not.toMatch(/restart/i);
});

it('only warns where nothing but session affinity differs', () => {
  const sticky = [{ service: 'default/web', problem: 'wrong_affinity' as const, details: [] }];
  expect(judge({ ...drift(1), drifted: sticky })).toMatchObject({ status: 'failing', severity: 'warning' });
  expect(judge(drift(1)).severity).toBeUndefined();
});
