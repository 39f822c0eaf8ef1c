// `helm upgrade --reuse-values` gives the new templates the old chart's defaults, so every newer value is absent.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CHART } from '../../deploy/src/helm.ts';
import { only, parseObjects, render } from '../lab/image/rendered.ts';
import { RELEASED_VALUES, WITH_ALERTMANAGER_CONFIG } from '../support/chart.ts';

const chart = mkdtempSync(join(tmpdir(), 'chart-upgrade-'));
beforeAll(() => {
  cpSync(CHART, chart, { recursive: true });
  cpSync(RELEASED_VALUES, join(chart, 'values.yaml'));
});
afterAll(() => rmSync(chart, { recursive: true }));

test.each<object>([
  {},
  {
    audit: { enabled: true },
    prometheusRule: { labels: { namespace: 'network' }, runbookUrl: 'https://wiki.example' },
  },
  { events: { enabled: true }, alertmanagerConfig: { additionalLabels: { a: 'b' } } },
  { poolLabel: 'pool', pools: { edge: { nodeCondition: { enabled: true } } } },
])("the defaults of 0.1.0 and %j give what today's defaults give", (values) => {
  const command = ['template', 'kube-proxy-exporter', chart, '--namespace=kube-system', '--values=-'];
  const options = { input: JSON.stringify(values), encoding: 'utf8', maxBuffer: 2 ** 24 } as const;
  const reused = parseObjects(execFileSync('helm', [...command, ...WITH_ALERTMANAGER_CONFIG], options));
  expect(reused).toEqual(render(values, WITH_ALERTMANAGER_CONFIG));
});

test("the DaemonSet's selector, which cannot change, is that of 0.1.0", () => {
  expect(only(render({}, [`--values=${RELEASED_VALUES}`]), 'DaemonSet').spec.selector).toEqual({
    matchLabels: {
      'app.kubernetes.io/name': 'kube-proxy-exporter',
      'app.kubernetes.io/instance': 'kube-proxy-exporter',
    },
  });
});
