import { canonicalIp, splitHostPort } from '../lib/ip.ts';
import { type Protocol, PROTOCOLS } from '../lib/protocol.ts';
import { printable } from '../lib/text.ts';
import { BadQuestion } from '../model/explanation.ts';

export interface ServiceTarget {
  /** Without a namespace, it can only be answered with the nearest names. */
  readonly service: string;
  /** A port's number or name. */
  readonly port?: string;
  readonly protocol?: Protocol;
}

export interface AddressTarget {
  readonly address: string;
  readonly port: number;
  readonly protocol?: Protocol;
}

export interface Question {
  readonly text: string;
  readonly target: ServiceTarget | AddressTarget;
  /** Without it, every kind of origin. */
  readonly from?: 'node' | 'outside' | { readonly address: string };
}

const NAME = '[a-z0-9][-a-z0-9]{0,62}';
const SERVICE = new RegExp(`^((?:${NAME}/)?${NAME})(?::(${NAME}))?$`);

function parseTarget(text: string): Question['target'] {
  const [, rest = text, suffix = ''] = /^(.*:[^/]+)\/(tcp|udp|sctp)$/i.exec(text) ?? [];
  const protocol = PROTOCOLS.find((each) => each === suffix.toUpperCase());
  const { host = '', port = 0 } = splitHostPort(rest) ?? {};
  const address = canonicalIp(host);
  if (address && port > 0) return { address, port, protocol };
  const [, service, servicePort] = SERVICE.exec(rest.toLowerCase()) ?? [];
  if (service) return { service, port: servicePort, protocol };
  const expected = canonicalIp(text)
    ? 'An address needs a port, as in 10.96.0.10:53/udp or [fd00::a]:80.'
    : 'Expected NAMESPACE/NAME, NAMESPACE/NAME:PORT or ADDRESS:PORT.';
  throw new BadQuestion('malformed', `the target cannot be '${printable(text, 200)}'. ${expected}`);
}

function parseOrigin(text: string): Question['from'] {
  const word = text.toLowerCase();
  if (word === 'node' || word === 'outside') return word;
  const address = canonicalIp(text.replace(/^\[(.*)\]$/, '$1'));
  if (address) return { address };
  throw new BadQuestion(
    'malformed',
    `--from cannot be '${printable(text, 200)}'. Expected node, outside or an address.`,
  );
}

export function parseQuestion(text: string, from?: string): Question {
  return { text, target: parseTarget(text), from: from ? parseOrigin(from) : undefined };
}
