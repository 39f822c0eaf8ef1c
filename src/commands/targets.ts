// Which running exporters the flags name.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { errorCode, messageOf } from '../lib/text.ts';
import { UsageError } from '../lib/usage-error.ts';
import { type Credentials, locate, type Target } from '../remote/url.ts';
import type { Settings } from './flags.ts';

function credentialsOf(settings: Settings): Credentials {
  function read(flag: `url.${'ca' | 'cert' | 'key' | 'password'}-file`, mustHold = ''): string | undefined {
    const path = settings[flag];
    try {
      const text = path && readFileSync(path, 'utf8');
      if (text?.includes(mustHold) === false) throw new Error(`it holds no ${mustHold.toLowerCase()} in PEM`);
      return text;
    } catch (error) {
      throw new UsageError(`--${flag} cannot be '${path}': ${messageOf(error)}`);
    }
  }
  const pairs = [
    ['url.cert-file', 'url.key-file'],
    ['url.username', 'url.password-file'],
  ] as const;
  for (const [one, other] of pairs)
    if (!settings[one] !== !settings[other]) throw new UsageError(`--${one} and --${other} must be given together`);
  const password = read('url.password-file')?.replace(/\r?\n$/, '');
  return {
    ca: read('url.ca-file', 'CERTIFICATE'),
    servername: settings['url.server-name'],
    cert: read('url.cert-file', 'CERTIFICATE'),
    key: read('url.key-file', 'PRIVATE KEY'),
    // Left out otherwise, so that a password in the URL still counts.
    ...(password !== undefined && { auth: `${settings['url.username']}:${password}` }),
  };
}

/** The exporters to ask: those of --url, or else the one that runs beside this process. None means: read the node. */
export function targetsOf(settings: Settings): Target[] {
  if (settings.url) {
    const credentials = credentialsOf(settings);
    const scheme = credentials.ca || credentials.servername || credentials.cert ? 'https' : 'http';
    return settings.url.map((url) => ({ ...locate(url, scheme), credentials }));
  }
  const socket = settings['web.socket'];
  if (settings.local || !socket || !existsSync(socket) || !statSync(socket).isSocket()) return [];
  return [{ ...locate(`unix:${socket}`), implied: true }];
}

/** Asks the target, or reads the node if there is none. A socket that a killed exporter left behind counts as none. */
export async function askOrRead<Result>(
  target: Target | undefined,
  ask: (target: Target) => Promise<Result>,
  read: () => Promise<Result>,
): Promise<Result> {
  try {
    if (target) return await ask(target);
  } catch (error) {
    if (!(target?.implied && error instanceof Error && errorCode(error.cause) === 'ECONNREFUSED')) throw error;
  }
  return read();
}
