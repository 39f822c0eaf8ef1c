export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
  d: 24 * HOUR,
};
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h|d)/gy;

/** Milliseconds in a duration written as in Go (`30s`, `1h30m`), or with Prometheus's days (`1d`). */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  let total = 0;
  let consumed = 0;
  for (const [term, amount, unit = ''] of text.matchAll(TERM)) {
    total += Number(amount) * (UNIT_MS[unit] ?? NaN);
    consumed += term.length;
  }
  return consumed > 0 && consumed === text.length && Number.isFinite(total) ? total : undefined;
}

/** The two largest units, for people: `4m12s`, `2h5m`. */
export function formatDuration(ms: number): string {
  if (ms > 0 && ms < SECOND) return `${Math.round(ms)}ms`;
  const seconds = Math.max(0, Math.round(ms / SECOND));
  const pair = (large: number, largeUnit: string, small: number, smallUnit: string): string =>
    `${Math.floor(large)}${largeUnit}${small >= 1 ? `${Math.floor(small)}${smallUnit}` : ''}`;
  if (seconds >= 3600) return pair(seconds / 3600, 'h', (seconds % 3600) / 60, 'm');
  return seconds >= 60 ? pair(seconds / 60, 'm', seconds % 60, 's') : `${seconds}s`;
}

/** Of two RFC 3339 times. NaN if either is not one. */
export const msBetween = (from: string, to: string): number => Date.parse(to) - Date.parse(from);
