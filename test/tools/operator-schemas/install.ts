// Vitest's global setup. Test files run side by side, so one of them would read what another is still installing.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

export function setup(): void {
  // npm writes this file last.
  if (existsSync(join(import.meta.dirname, 'node_modules/.package-lock.json'))) return;
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], {
    cwd: import.meta.dirname,
    stdio: 'pipe',
  });
}
