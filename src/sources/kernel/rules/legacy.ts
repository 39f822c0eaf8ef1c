// The legacy iptables store, which can only be read a whole table at a time.
import { isDeepStrictEqual } from 'node:util';
import { MINUTE } from '../../../lib/duration.ts';
import type { Family } from '../../../lib/ip.ts';
import { libc, systemError } from '../libc.ts';
import { FAMILY_NUMBER } from '../netlink/requests.ts';
import { type KernelPaths, readSmallFile } from '../procfs.ts';
import { keepSurveyed, surveyedPart } from './iptables-survey.ts';
import { saveTable } from './save.ts';
import type { Chains } from './save-parser.ts';

const SOCK_DGRAM_CLOEXEC = 2 | 0o2000000;
const IP_LEVEL: Record<Family, number> = { IPv4: 0, IPv6: 41 };
const IPT_SO_GET_INFO = 64;
// struct ipt_getinfo
const INFO = { validHooks: 32, hookEntry: 36, underflow: 56, entries: 76, size: 80, bytes: 84 };
const HOOKS = [0, 1, 2, 3, 4];

/** For saving one table again and again as it changes. */
const SHARE_OF_CORE = 0.003;
const SAVE_COST_MS = { fixed: 8, perEntry: 0.01 };
/** A changed built-in chain or a leap in size may be a flush or its repair: those run this many saves ahead. */
const URGENT_CREDIT = 3;
/** A rule replaced by another of its size leaves the table's shape as it was. */
const LONGEST_TRUST_MS = 30 * MINUTE;

export interface TableShape {
  /** Rules, with one more for each policy and two for each chain. */
  entries: number;
  bytes: number;
  /** The bytes of rules in each built-in chain. */
  hookBytes: number[];
}

export interface Digest {
  chains: Chains;
  shape: TableShape;
  at: number;
  /** When the saves so far will have been earned at `SHARE_OF_CORE`. */
  paidAt: number;
}

const digests = new Map<string, Digest>();

/** The tables that exist. Any other would be created by asking about it. */
export function legacyTables(paths: KernelPaths, family: Family): string[] {
  const file = `net/${family === 'IPv6' ? 'ip6' : 'ip'}_tables_names`;
  const listedUnder = (root: string): string[] => readSmallFile(`${root}/${file}`)?.split('\n').filter(Boolean) ?? [];
  // Questions go to this process's own namespace, wherever the procfs path points.
  return listedUnder(paths.procfs).filter((table) => listedUnder('/proc/self').includes(table));
}

export function readShape(family: Family, table: string): TableShape {
  const what = `reading the legacy ${table} table`;
  const fd = libc().socket(FAMILY_NUMBER[family], SOCK_DGRAM_CLOEXEC, 0);
  if (fd < 0) throw systemError(what, libc().errno());
  try {
    const info = Buffer.alloc(INFO.bytes);
    const length = Buffer.from([INFO.bytes, 0, 0, 0]);
    info.write(table);
    if (libc().getsockopt(fd, IP_LEVEL[family], IPT_SO_GET_INFO, info, length) < 0) {
      throw systemError(what, libc().errno());
    }
    const hookBytes = HOOKS.filter((hook) => info.readUInt32LE(INFO.validHooks) & (1 << hook)).map(
      (hook) => info.readUInt32LE(INFO.underflow + hook * 4) - info.readUInt32LE(INFO.hookEntry + hook * 4),
    );
    return { entries: info.readUInt32LE(INFO.entries), bytes: info.readUInt32LE(INFO.size), hookBytes };
  } finally {
    libc().close(fd);
  }
}

export function spacingMs({ entries }: TableShape): number {
  return (SAVE_COST_MS.fixed + entries * SAVE_COST_MS.perEntry) / SHARE_OF_CORE;
}

/** Whether an earlier save still holds, is out of date but too costly to repeat yet, or should be repeated. */
export function standingOf(digest: Digest, shape: TableShape, now: number): 'holds' | 'kept' | 'due' {
  if (isDeepStrictEqual(shape, digest.shape)) return now - digest.at < LONGEST_TRUST_MS ? 'holds' : 'due';
  const gradual = Math.abs(shape.entries - digest.shape.entries) < digest.shape.entries / 4;
  const credit = gradual && isDeepStrictEqual(shape.hookBytes, digest.shape.hookBytes) ? 0 : URGENT_CREDIT;
  return now + credit * spacingMs(digest.shape) >= digest.paidAt ? 'due' : 'kept';
}

async function save(family: Family, table: string, signal: AbortSignal, forSurvey: boolean): Promise<Chains> {
  const at = performance.now();
  const shape = readShape(family, table);
  const onlyPolicies = shape.entries <= shape.hookBytes.length + 1;
  const keep = forSurvey ? keepSurveyed : undefined;
  const chains: Chains = onlyPolicies ? new Map() : await saveTable(family, table, signal, keep);
  const owedUntil = forSurvey ? (digests.get(`${family} ${table}`)?.paidAt ?? at) : at;
  // A debt that a larger table ran up is forgiven once the table has shrunk.
  const paidAt = Math.min(Math.max(owedUntil, at), at + URGENT_CREDIT * spacingMs(shape)) + spacingMs(shape);
  digests.set(`${family} ${table}`, { chains: surveyedPart(chains), shape, at, paidAt });
  return chains;
}

/** All of a table that `legacyTables` lists. The save also serves `surveyLegacyTable`. */
export function saveLegacyTable(family: Family, table: string, signal: AbortSignal): Promise<Chains> {
  return save(family, table, signal, false);
}

/** The chains that the survey needs of a listed table, and when they were last known to be so. */
export async function surveyLegacyTable(
  family: Family,
  table: string,
  signal: AbortSignal,
): Promise<{ chains: Chains; asOf: number }> {
  const now = performance.now();
  const digest = digests.get(`${family} ${table}`);
  const standing = digest && standingOf(digest, readShape(family, table), now);
  if (digest && standing !== 'due') return { chains: digest.chains, asOf: standing === 'holds' ? now : digest.at };
  return { chains: await save(family, table, signal, true), asOf: now };
}
