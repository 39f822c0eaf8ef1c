// Parsers of flag values. What they throw is shown after the flag's name.
import { statSync } from 'node:fs';
import { CHECKS } from '../checks/all.ts';
import { HOUR, parseDuration } from '../lib/duration.ts';
import { splitHostPort } from '../lib/ip.ts';
import { ROUTES } from '../model/routes.ts';
import type { MissingHost } from './listen-host.ts';

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new Error('Expected a duration such as 30s or 2m.');
  if (ms < 1 || ms > 24 * HOUR) throw new Error('Expected a duration from 1ms to 24h.');
  return ms;
}

/** As in Kubernetes, M is a million bytes and Mi is 2^20. */
export function byteSize(text: string): number {
  const [, amount, prefix = '', binary] = /^(\d+(?:\.\d+)?)([kmg])(i)?b?$/.exec(text.toLowerCase()) ?? [];
  const bytes = Number(amount) * (binary ? 1024 : 1000) ** ('kmg'.indexOf(prefix) + 1);
  if (!(bytes > 0)) throw new Error('Expected a size such as 64MiB or 128MB.');
  return bytes;
}

export function listenAddress(text: string): { host: string | MissingHost; port: number } {
  // Empty brackets are what is left of [$(NODE_IP)]. They do not mean every address, as no host at all does.
  const emptied = text.startsWith('[]:');
  const address = splitHostPort(emptied ? text.slice('[]'.length) : text);
  if (!address) throw new Error('Expected host:port, such as :10349 or [::1]:10349.');
  const variable = /^\$\((\w+)\)$/.exec(address.host)?.[1];
  return emptied || variable ? { host: { variable }, port: address.port } : address;
}

export function telemetryPath(text: string): string {
  if (!/^\/[\w./-]*$/.test(text)) throw new Error('Expected a path such as /metrics.');
  if (Object.values<string>(ROUTES).includes(text)) throw new Error('The exporter serves something else there.');
  return text;
}

export function checkIds(text: string): string[] {
  const ids = text.split(',').flatMap((id) => id.trim().toLowerCase() || []);
  const stranger = ids.find((id) => !CHECKS.some((check) => check.id === id));
  if (stranger)
    throw new Error(`There is no check "${stranger}". The checks are ${CHECKS.map(({ id }) => id).join(', ')}.`);
  return ids;
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new Error(`Expected a whole number from ${least} to ${most}.`);
  };
}

/** The text is kept as it is, since a parsed URL would have the braces of `{name}` escaped. */
export function httpUrl(text: string): string {
  if (!/^https?:\/\/[^\s/]\S*$/i.test(text) || !URL.canParse(text))
    throw new Error('Expected an http or https URL, such as https://wiki.example.com/runbooks/{name}.');
  return text;
}

export function namespaceName(text: string): string {
  if (!/^[a-z\d][a-z\d-]{0,62}$/.test(text)) throw new Error("Expected a namespace's name, such as kube-system.");
  return text;
}

/** Also as `kubectl get nodes -o name` prints them. */
export function nodeNames(text: string): string[] {
  const names = text.split(',').map((name) => name.trim().replace(/^nodes?\//, ''));
  if (!names.every((name) => /^[a-z\d][a-z\d.-]{0,252}$/.test(name)))
    throw new Error('Expected the names of nodes, separated by commas.');
  return names;
}

export function existingFile(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Error('There is no such file.');
  return path;
}

function truthOf(text: string): boolean | undefined {
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  return /^(0|false|no|off)$/i.test(text) ? false : undefined;
}

export function boolean(text: string): boolean {
  const truth = truthOf(text);
  if (truth === undefined) throw new Error('Expected true or false.');
  return truth;
}

/** In any letter case. Every way to say yes or no stands for the choice that means the same. */
export function oneOf<const Choice extends string>(...choices: Choice[]): (text: string) => Choice {
  const meaning = (word: string): boolean | string => truthOf(word) ?? word.toLowerCase();
  return (text) => {
    const choice = choices.find((candidate) => meaning(candidate) === meaning(text));
    if (!choice) throw new Error(`Expected ${choices.join(', ')}.`);
    return choice;
  };
}
