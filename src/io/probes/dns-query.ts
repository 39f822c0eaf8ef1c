import { randomBytes } from 'node:crypto';
import { addressBytes } from '../../lib/cidrs.ts';

const ONE_QUESTION = Buffer.from([0, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
const PTR_IN = Buffer.from([0, 12, 0, 1]);

/** Asks for the name of an address. The cluster's DNS knows its own Service's without an upstream server. */
export function reverseQuery(address: string): Buffer {
  const bytes = Buffer.from(addressBytes(address), 'latin1');
  const labels =
    bytes.length === 4
      ? [...[...bytes].reverse().map(String), 'in-addr']
      : [...bytes.toString('hex').split('').reverse(), 'ip6'];
  const name = [...labels, 'arpa', ''].map((label) => String.fromCharCode(label.length) + label).join('');
  return Buffer.concat([randomBytes(2), ONE_QUESTION, Buffer.from(name, 'latin1'), PTR_IN]);
}
