// What a process has used, from /proc. Unlike elapsed time, other load on the machine hardly moves it.
import { readdirSync, readFileSync } from 'node:fs';
import type { Host } from '../test/lab/harness/index.ts';

/** USER_HZ is 100 on every architecture that the lab runs on. */
const MS_PER_TICK = 10;

/** In milliseconds, with that of the children that have ended. */
export interface Cpu {
  user: number;
  kernel: number;
  total: number;
}

const read = (pid: number, file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
const cpu = (user: number, kernel: number): Cpu => ({ user, kernel, total: user + kernel });

export function cpuOf(pid: number): Cpu {
  const stat = read(pid, 'stat');
  // The name before them may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [user = NaN, kernel = NaN, childUser = NaN, childKernel = NaN] = fields.slice(11, 15).map(Number);
  return cpu((user + childUser) * MS_PER_TICK, (kernel + childKernel) * MS_PER_TICK);
}

/**
 * The time that its threads have run, to the nanosecond, since an idle process uses too little for clock ticks to
 * count. It asks the host, which may be in a guest.
 */
export async function usageOn(host: Host, pid: number): Promise<{ runTimeMs: number; residentMiB: number }> {
  const text = await host.sh(`cat /proc/${pid}/status /proc/${pid}/task/*/schedstat`);
  const nanoseconds = [...text.matchAll(/^(\d+) \d+ \d+$/gm)].reduce((sum, [, run]) => sum + Number(run), 0);
  return { runTimeMs: nanoseconds / 1e6, residentMiB: mebibytes(text, 'VmRSS') };
}

export function cpuBetween(before: Cpu, after: Cpu): Cpu {
  return cpu(after.user - before.user, after.kernel - before.kernel);
}

/** Returns a function that gives the CPU used since now. */
export function meter(pid: number): () => Cpu {
  const start = cpuOf(pid);
  return () => cpuBetween(start, cpuOf(pid));
}

/** Of the unbroken runs of busy intervals between these readings, the CPU of the one that used most. */
export function costliestBurst(readings: readonly Cpu[]): Cpu {
  let most = cpu(0, 0);
  let from = readings[0]!;
  readings.forEach((reading, index) => {
    if (reading.total === readings[index - 1]?.total) from = reading;
    else if (reading.total - from.total > most.total) most = cpuBetween(from, reading);
  });
  return most;
}

function mebibytes(status: string, field: string): number {
  return Number(new RegExp(`^${field}:\\s+(\\d+) kB`, 'm').exec(status)?.[1]) / 1024;
}

export const residentMiB = (pid: number): number => mebibytes(read(pid, 'status'), 'VmRSS');
export const peakMiB = (pid: number): number => mebibytes(read(pid, 'status'), 'VmHWM');
export const openFiles = (pid: number): number => readdirSync(`/proc/${pid}/fd`).length;

/** What has come in on eth0 in the process's network namespace. */
export function receivedBytes(pid: number): number {
  return Number(/eth0:\s*(\d+)/.exec(read(pid, 'net/dev'))?.[1]);
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}
