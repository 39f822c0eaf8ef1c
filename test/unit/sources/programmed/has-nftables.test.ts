import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hasNftables } from '../../../../src/sources/programmed/own-rules.ts';
import { SimulatedNode } from '../../../support/simulated-node.ts';

test("with /proc/kallsyms masked, kube-proxy's first sync shows nf_tables, and a restart does not hide it again", async () => {
  const root = mkdtempSync(join(tmpdir(), 'masked-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  writeFileSync(join(root, 'kallsyms'), '');
  const paths = { procfs: root, sysfs: root };
  const node = new SimulatedNode('1.34.3-nftables');
  const ask = () => hasNftables(paths, { ...node.assess(), signal: new AbortController().signal });

  node.restartKubeProxy();
  expect(await ask()).toBeUndefined();
  node.sync();
  expect(await ask()).toBe(true);
  node.pass(10);
  node.restartKubeProxy();
  expect(await ask()).toBe(true);
});
