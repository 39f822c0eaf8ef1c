import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ALERTS } from '../../alerts/src/pack.ts';
import { CHECKS } from '../../src/checks/all.ts';
import { commandsIn, runbook, RUNBOOKS, section } from '../support/runbooks.ts';

const names = ALERTS.map(({ name }) => name);
const linesOf = (markdown: string) => commandsIn(markdown).map(({ line }) => line);

/** The kubectl calls that a shell makes for these lines, each run on its own, when no pod or node was found. */
function callsWithEmptyVariables(lines: string[]): string[] {
  const script = ['kubectl() { echo "$*" >&3; }', 'kube-proxy-exporter() { :; }', 'cd "$(mktemp -d)"'];
  const env = { PATH: process.env.PATH, NS: 'monitoring', NODE: '', EXPORTER: '', PROXY: '', DEBUG: '', SERVICE: '' };
  const input = [...script, ...lines.map((line) => `(${line}) </dev/null`), 'rm -r "$PWD"'].join('\n');
  const { output, status } = spawnSync('bash', ['-c', input], { env, stdio: ['ignore', 'ignore', 'ignore', 'pipe'] });
  expect(status).toBe(0);
  return String(output[3]).split('\n').filter(Boolean);
}

test('there is one runbook for each alert, and the index lists it', () => {
  expect(readdirSync(RUNBOOKS).toSorted()).toEqual([...names, 'README'].map((name) => `${name}.md`).toSorted());
  for (const name of names) expect(runbook('README')).toContain(`- [${name}](${name}.md)`);
});

test.each([...names, 'README'])('in %s, no command that needs a pod or node runs without one', (name) => {
  const needOne = linesOf(runbook(name)).filter((line) => /\$\{?(NODE|EXPORTER|PROXY|DEBUG)\b/.test(line));
  expect(callsWithEmptyVariables([...needOne, 'kubectl version'])).toEqual(['version']);
});

describe.each(names)('%s', (name) => {
  const text = runbook(name);
  const lines = linesOf(text);

  test('has every step, in order, with commands to confirm and to verify', () => {
    expect(text.match(/^#+ \w+$|^\*\*Risk\.\*\*/gm)?.join()).toBe(
      `# ${name},## Meaning,## Impact,## Confirm,## Fix,**Risk.**,## Verify`,
    );
    for (const step of ['Confirm', 'Verify'] as const) {
      expect(linesOf(section(name, step))).not.toEqual([]);
      for (const line of linesOf(section(name, step))) expect(line).not.toMatch(/ (delete|edit|drain|cordon|-w|-D) /);
    }
  });

  test('uses kubectl exec and not kubectl debug, in the namespace of each pod', () => {
    for (const line of lines) {
      expect(line).toMatch(/^(kubectl|kube-proxy-exporter check --cluster)/);
      expect(line).not.toMatch(/ debug |--url/);
      if (/\$\{(EXPORTER|DEBUG)/.test(line)) expect(line).toMatch(/^kubectl -n "\$NS" /);
    }
  });

  test('says where each variable comes from, and what to do if kube-proxy has no pod', () => {
    const links = {
      '(NODE|EXPORTER|PROXY|DEBUG)': 'before-you-start',
      PROXY: 'if-kube-proxy-has-no-pod',
      DEBUG: 'run-a-command-on-the-node',
    };
    const needed = Object.entries(links).filter(([variable]) => new RegExp(`\\$\\{${variable}`).test(text));
    for (const [, anchor] of needed) expect(section(name, 'Confirm')).toContain(`(README.md#${anchor})`);
    expect(text).not.toContain('delete pod "${PROXY');
  });

  test('undoes what it asks for', () => {
    const verify = section(name, 'Verify');
    expect(verify.includes('kubectl uncordon')).toBe(/\b(drain|cordon)\b/i.test(section(name, 'Fix')));
    expect(verify.includes('delete pod "${DEBUG:?}"')).toBe(lines.some((line) => line.includes('${DEBUG')));
  });
});

test.each(CHECKS)('the Verify step for $id names that check', ({ id, alert }) => {
  expect(section(alert.name, 'Verify')).toContain(`\`${id}\``);
});
