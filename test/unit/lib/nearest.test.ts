import { expect, it } from 'vitest';
import { nearest } from '../../../src/lib/nearest.ts';

const SERVICES = ['shop/web', 'shop/webs', 'shop/checkout', 'kube-system/kube-dns'];

it.each([
  ['shop/wbe', ['shop/web', 'shop/webs']],
  ['SHOP/Chekout', ['shop/checkout']],
  ['kube-dns', ['kube-system/kube-dns']],
  ['billing/ledger', []],
  ['', []],
])('takes "%s" to mean %j', (name, expected) => {
  expect(nearest(name, SERVICES)).toEqual(expected);
});

it('counts a swap of neighbours as one edit', () => {
  expect(nearest('wbe', ['web', 'db'])).toEqual(['web']);
});

it('gives each name once, and no more than were asked for', () => {
  expect(nearest('web', ['web3', 'web1', 'web1', 'web2'].values(), 2)).toEqual(['web1', 'web2']);
});
