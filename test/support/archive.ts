import { execFileSync } from 'node:child_process';

const tar = (...args: string[]): string => execFileSync('tar', args, { encoding: 'utf8', maxBuffer: 2 ** 27 });

/** A bundle's files by their path below its one folder, as the real tar reads them. */
export function readBundle(path: string): Record<string, string> {
  const names = tar('-tzf', path).trimEnd().split('\n');
  return Object.fromEntries(names.map((name) => [name.replace(/^bundle-[\w.-]+\//, ''), tar('-xzOf', path, name)]));
}
