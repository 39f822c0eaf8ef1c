import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it, vi } from 'vitest';
import { saveTable } from '../../../src/io/kernel/rules/save.ts';
import { signal } from './context.ts';
import { fixture, fixturePath, parseSave } from './fixtures.ts';

const folder = mkdtempSync(join(tmpdir(), 'save-'));
vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
afterAll(() => rmSync(folder, { recursive: true }));

function saveWith(script: string, deadline = signal) {
  writeFileSync(join(folder, 'iptables-legacy-save'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return saveTable('IPv4', 'nat', deadline);
}
const printTables = `cat '${fixturePath('1.29.4-iptables', 'iptables-save.txt')}'`;

it('streams the table that it asked for', async () => {
  const chains = await saveWith(`[ "$*" = '-t nat' ] && ${printTables}`);
  expect(chains).toEqual(parseSave(fixture('1.29.4-iptables', 'iptables-save.txt'), 'nat'));
});

it.each([
  [
    'denied',
    "echo 'iptables-save v1.8.9 (legacy): Cannot initialize: Permission denied (you must be root)' >&2; exit 1",
  ],
  ['denied', `echo '*nat'; echo "Can't open socket to ipset." >&2; exit 1`],
  ['failed', `${printTables}; exit 4`],
  ['failed', 'kill -KILL $$'],
])('is %s, not empty, after `%s`', async (state, script) => {
  await expect(saveWith(script)).rejects.toMatchObject({ gap: { state } });
});

it.each([
  ['hangs', 'exec sleep 60', /abort/],
  ['closes its output and hangs', 'exec sleep 60 >&- 2>&-', /abort/],
  ['prints nonsense without end', 'exec yes', /not a table, chain or rule/],
])('kills a child that %s', async (_, script, message) => {
  const pidFile = join(folder, 'pid');
  rmSync(pidFile, { force: true });
  const deadline = new AbortController();
  const refused = expect(
    saveWith(`echo $$ >${pidFile}.new; mv ${pidFile}.new ${pidFile}; ${script}`, deadline.signal),
  ).rejects.toThrow(message);
  await vi.waitUntil(() => existsSync(pidFile), 10_000);
  if (script.includes('sleep')) deadline.abort();
  await refused;
  await vi.waitFor(() => expect(() => process.kill(Number(readFileSync(pidFile, 'utf8')), 0)).toThrow(), 10_000);
});
