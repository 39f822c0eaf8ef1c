import { expect, test } from 'vitest';
import { parseQuestion } from '../../../src/diagnosis/question.ts';

test.for([
  ['shop/checkout', { service: 'shop/checkout' }],
  ['shop/checkout:80', { service: 'shop/checkout', port: '80' }],
  ['Shop/Checkout:http', { service: 'shop/checkout', port: 'http' }],
  ['kube-system/kube-dns:53/UDP', { service: 'kube-system/kube-dns', port: '53', protocol: 'UDP' }],
  ['shop/tcp', { service: 'shop/tcp' }],
  ['10.96.0.10:53/udp', { address: '10.96.0.10', port: 53, protocol: 'UDP' }],
  ['[FD00:0::A]:80', { address: 'fd00::a', port: 80 }],
] as const)('reads the target %s', ([text, target]) => {
  expect(parseQuestion(text).target).toEqual(target);
});

test.for(['', 'a/b/c', 'shop/', '10.96.0.1:0', '10.96.0.1:70000', 'shop/checkout:80/icmp', `shop/${'a'.repeat(64)}`])(
  'refuses the target "%s"',
  (text) => {
    expect(() => parseQuestion(text)).toThrow('Expected NAMESPACE/NAME');
  },
);

test('asks for the port of a bare address, and keeps terminal codes out of its errors', () => {
  expect(() => parseQuestion('fd00::a')).toThrow('An address needs a port');
  expect(() => parseQuestion('\u001b[2J')).toThrow("'\uFFFD[2J'");
});

test('reads the origin', () => {
  const origins = ['Node', 'outside', '[fd00::0:7]', undefined].map((from) => parseQuestion('a/b', from).from);
  expect(origins).toEqual(['node', 'outside', { address: 'fd00::7' }, undefined]);
  expect(() => parseQuestion('a/b', 'pod')).toThrow('Expected node, outside or an address');
});
