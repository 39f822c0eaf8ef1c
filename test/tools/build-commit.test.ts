// The build that the benchmark's --against compares with.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { REPO } from '../lab/harness/environment.ts';

const scratch = mkdtempSync(join(tmpdir(), 'build-commit-'));
const cwd = join(scratch, 'repository');
const git = (...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd, stdio: 'pipe' });
const buildCommit = (commit: string) =>
  spawnSync('bash', [join(REPO, 'bench/build-commit.sh'), commit], {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, LAB_CACHE: join(scratch, 'cache') },
  });

function commitPackage(tag: string, manifest: object, files: Record<string, string> = {}) {
  for (const [name, text] of Object.entries({ ...files, 'package.json': JSON.stringify(manifest) })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  execFileSync('npm', ['install', '--package-lock-only', '--ignore-scripts', '--offline', '--no-audit'], { cwd });
  git('add', '.');
  git('commit', '--no-gpg-sign', '--message', tag);
  git('tag', '--no-sign', tag);
}

beforeAll(() => {
  mkdirSync(cwd);
  git('init');
  commitPackage(
    'released',
    {
      devDependencies: { dropped: 'file:library' },
      scripts: { prepare: `mkdir dist && node -p "require('dropped')" >dist/kube-proxy-exporter.js` },
    },
    { 'library/package.json': '{"name":"dropped","version":"1.0.0"}', 'library/index.js': 'module.exports = "old"' },
  );
  commitPackage('broken', { scripts: { prepare: 'false' } });
});
afterAll(() => rmSync(scratch, { recursive: true }));

test('builds a commit that needs a dependency which the tree has dropped', () => {
  const { status, stdout } = buildCommit('released');
  expect(status).toBe(0);
  expect(readFileSync(stdout.trim(), 'utf8')).toBe('old\n');
});

test('does not keep a failed build', () => {
  for (const { status, stderr } of [buildCommit('broken'), buildCommit('broken')]) {
    expect(status).toBe(1);
    expect(stderr).toContain('could not install and build broken');
  }
});

test('names what is not a commit', () => {
  expect(buildCommit('v9')).toMatchObject({ status: 1, stderr: 'lab: v9 is neither a file nor a commit\n' });
});
