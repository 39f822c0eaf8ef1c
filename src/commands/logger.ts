import { type Logger, pino, stdTimeFunctions } from 'pino';
import { printable } from '../lib/text.ts';
import type { Settings } from './flags.ts';

function logfmt(record: Record<string, unknown>): string {
  const pair = ([key, value]: [string, unknown]): string => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return `${key}=${/^[\w.:/+-]+$/.test(text) ? text : JSON.stringify(text)}`;
  };
  const { time, level, msg, ...rest } = record;
  return Object.entries({ time, level, msg: msg ?? '', ...rest })
    .map(pair)
    .join(' ');
}

export function createLogger(
  level: Settings['log.level'],
  format: Settings['log.format'],
  output = (line: string): unknown => process.stderr.write(line),
): Logger {
  const write = (json: string): void => {
    const record = JSON.parse(json, (_key, value: unknown) =>
      typeof value === 'string' ? printable(value) : value,
    ) as Record<string, unknown>;
    output(`${format === 'json' ? JSON.stringify(record) : logfmt(record)}\n`);
  };
  return pino(
    { level, base: null, timestamp: stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    { write },
  );
}
