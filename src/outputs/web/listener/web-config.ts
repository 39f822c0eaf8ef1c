// The file that --web.config.file names, in the format of prometheus/exporter-toolkit.
import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { validateHeaderValue } from 'node:http';
import { dirname, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { errorCode, messageOf } from '../../../lib/text.ts';
import { Section } from './section.ts';
import { readTlsSettings, type TlsSettings } from './tls-settings.ts';

export interface WebConfig {
  tls?: TlsSettings;
  headers: Record<string, string>;
  /** Each user with a bcrypt hash. */
  users: [name: string, hash: string][];
}

const LARGEST_FILE = 1024 * 1024;
const BCRYPT_HASH = /^\$2[aby]\$(\d\d)\$[./A-Za-z0-9]{53}$/;
/** Each step doubles the work, and 14 already takes about a second. */
const BCRYPT_COSTS = { least: 4, most: 14 };

/** The headers that may be set, with their allowed values where there is a fixed set. */
const HEADERS: Record<string, string[] | undefined> = {
  'Content-Security-Policy': undefined,
  'Strict-Transport-Security': undefined,
  'X-Content-Type-Options': ['nosniff'],
  'X-Frame-Options': ['deny', 'sameorigin'],
  'X-XSS-Protection': undefined,
};

const READ_FAILURES: Record<string, string> = { ENOENT: 'no such file', EACCES: 'permission denied' };

function readText(path: string): string {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('not a regular file');
    if (stats.size > LARGEST_FILE) throw new Error('larger than 1 MiB');
    const bytes = readFileSync(path);
    // What Windows PowerShell writes.
    if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder('utf-16le').decode(bytes);
    if (bytes.includes(0) || !isUtf8(bytes)) throw new Error('not UTF-8 text');
    return new TextDecoder().decode(bytes);
  } catch (error) {
    throw new Error(`cannot read ${path}: ${READ_FAILURES[errorCode(error) ?? ''] ?? messageOf(error)}`);
  }
}

function parseYaml(text: string): unknown {
  // The parser misses these line ends, so a leading comment would swallow the file and leave the port open.
  const document = parseDocument(text.replaceAll(/\r\n?|[\u0085\u2028\u2029]/g, '\n'), { merge: true });
  const [problem] = [...document.errors, ...document.warnings];
  // Further lines quote the file, which holds secrets.
  if (problem) throw new Error(`bad YAML: ${problem.message.split('\n')[0]?.replace(/:$/, '')}`);
  return document.toJS({ mapAsMap: true });
}

function readHeaders(http: Section): Record<string, string> {
  if (http.flag('http2')) throw http.problem('http2', 'cannot be true: only HTTP/1.1 is served');
  const section = http.section('headers');
  const headers: Record<string, string> = {};
  for (const [name, allowed] of Object.entries(HEADERS)) {
    const value = section.text(name)?.trim();
    if (value === undefined) continue;
    if (allowed && !allowed.includes(value)) throw section.problem(name, `must be ${allowed.join(' or ')}`);
    validateHeaderValue(name, value);
    headers[name] = value;
  }
  section.refuseOtherKeys();
  http.refuseOtherKeys();
  return headers;
}

function readUsers(section: Section): WebConfig['users'] {
  return section.keys.map((name) => {
    if (name.includes(':')) throw section.problem(name, 'cannot log in: a user name may not hold a colon');
    const hash = section.text(name)?.trim() ?? '';
    const cost = BCRYPT_HASH.exec(hash)?.[1];
    if (cost === undefined) throw section.problem(name, 'is not a bcrypt hash; make one with htpasswd -nBC 10 USER');
    const { least, most } = BCRYPT_COSTS;
    if (+cost < least || +cost > most) throw section.problem(name, `has bcrypt cost ${cost}; use ${least} to ${most}`);
    return [name, hash];
  });
}

/** Reads the file and those that it names, whose paths are relative to it. */
export function readWebConfig(path: string): WebConfig {
  const root = new Section(parseYaml(readText(path)));
  const tls = root.section('tls_server_config');
  const http = root.section('http_server_config');
  const users = root.section('basic_auth_users');
  root.refuseOtherKeys();
  return {
    tls: readTlsSettings(tls, (file) => readText(resolve(dirname(path), file))),
    headers: readHeaders(http),
    users: readUsers(users),
  };
}
