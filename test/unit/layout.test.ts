// The linter keeps the folders as docs/development.md describes them.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const REPO = join(import.meta.dirname, '../..');
const FOLDERS = readdirSync(join(REPO, 'src'));
const TABLE = [
  ...readFileSync(join(REPO, 'docs/development.md'), 'utf8').matchAll(/^\| `src\/(\w+)`( \(pure\))? +\|.*\|(.*)\|$/gm),
].map(([, folder, pure, mayImport]) => ({ folder: folder!, pure: Boolean(pure), mayImport: mayImport! }));

/** Those of the files that the project's rules on imports and globals refuse. */
function refused(files: Record<string, string>): string[] {
  const root = mkdtempSync(join(tmpdir(), 'layout-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  copyFileSync(join(REPO, '.oxlintrc.json'), join(root, '.oxlintrc.json'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const { stdout } = spawnSync(join(REPO, 'node_modules/.bin/oxlint'), ['-f', 'json'], { cwd: root, encoding: 'utf8' });
  const { diagnostics } = JSON.parse(stdout) as { diagnostics: { code: string; filename: string }[] };
  const restricted = diagnostics.filter(({ code }) => code.includes('no-restricted-'));
  return [...new Set(restricted.map(({ filename }) => filename))].sort();
}

test('the table names every folder', () => {
  expect(TABLE.map(({ folder }) => folder).sort()).toEqual(FOLDERS.toSorted());
});

test('a folder can import what the table allows, and no other folder', () => {
  const cases = TABLE.flatMap(({ folder, mayImport }) =>
    FOLDERS.filter((other) => other !== folder).flatMap((other) => {
      const allowed = mayImport.includes('anything') || mayImport.split(/\W+/).includes(other);
      return [
        { path: `src/${folder}/${other}.ts`, text: `import type { A } from '../${other}/a.ts';`, allowed },
        { path: `src/${folder}/deep/${other}.ts`, text: `await import('../../${other}/a.ts');`, allowed },
      ];
    }),
  );
  expect(refused(Object.fromEntries(cases.map(({ path, text }) => [path, text])))).toEqual(
    cases.flatMap(({ path, allowed }) => (allowed ? [] : path)).sort(),
  );
});

test.each([
  'performance.now();',
  'Date.now();',
  'setTimeout(() => {}, 1);',
  'AbortSignal.timeout(1);',
  'process.hrtime();',
  "import { readFileSync } from 'node:fs';",
  "import pino from 'pino';",
  "import { yieldIfBusy } from '../lib/yield.ts';",
])('just the pure folders refuse %s', (text) => {
  const pathOf = ({ folder }: { folder: string }) => `src/${folder}/a.ts`;
  expect(refused(Object.fromEntries(TABLE.map((row) => [pathOf(row), text])))).toEqual(
    TABLE.filter(({ pure }) => pure)
      .map(pathOf)
      .sort(),
  );
});
