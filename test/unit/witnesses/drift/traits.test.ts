// The expected traits against the recorded rules of real builds, and of the layouts after them.
import { describe, expect, it } from 'vitest';
import { describe as inWords, describeClients } from '../../../../src/witnesses/drift/differences.ts';
import { differingTraits } from '../../../../src/model/trait.ts';
import type { RuleStore } from '../../../../src/netfilter/table.ts';
import { endpointSlice, type ServiceOptions } from '../../../lab/harness/objects.ts';
import { type Edit, inserting, recordedRules, replacing, without } from '../../../support/rules/stores.ts';
import { desiredOf, NODE, type ProfileOptions, service } from '../../../support/kubernetes/cluster.ts';

const RANGES = { podRanges: ['10.244.0.0/16'], localRanges: ['10.244.0.0/16'] };
const balancer = (n: number, spec: object): ServiceOptions => ({ loadBalancerIP: `198.51.100.${n}`, spec });

/** As in test/lab/readers/capture.ts. */
const SERVICES: Record<string, [n: number, options: ServiceOptions, backends: number, local: number]> = {
  plain: [10, {}, 3, 1],
  balanced: [13, balancer(13, {}), 2, 1],
  local: [14, balancer(14, { externalTrafficPolicy: 'Local' }), 3, 1],
  fenced: [16, balancer(16, { loadBalancerSourceRanges: ['192.0.2.0/24', '172.16.0.0/12'] }), 2, 0],
  sticky: [17, { spec: { sessionAffinity: 'ClientIP' } }, 2, 0],
};

function expectationsOf(name: string, spec: object = {}, profile: ProfileOptions = RANGES) {
  const [n, options, count, local] = SERVICES[name]!;
  const object = service(name, `10.96.0.${n}`, { ...options, spec: { ...options.spec, ...spec } });
  const members = Array.from({ length: count }, (_, index) => ({
    address: `10.244.${n}.${index + 1}`,
    nodeName: index < local ? NODE : 'there',
  }));
  return desiredOf([object, endpointSlice(object, members)], profile).expectations(`default/${name}`);
}

/** Each kind that differs, after the Service's name. Every trait must be decided. */
async function differing(build: string, store: RuleStore, edits: Edit[] = [], spec: object = {}): Promise<string[]> {
  const rules = await recordedRules(build, store, edits);
  const kinds = new Set<string>();
  for (const name of Object.keys(SERVICES)) {
    for (const [key, { client, traits }] of expectationsOf(name, name === 'sticky' ? spec : {})) {
      const found = await rules.resolve(key, client, traits);
      expect(found.traits, key).toHaveLength(traits!.length);
      for (const { kind } of differingTraits(traits, found.traits)) kinds.add(`${name} ${kind}`);
    }
  }
  return [...kinds];
}

describe.each([
  ['1.29.4-iptables', 'legacy'],
  ['1.34.3-iptables', 'nft'],
  ['1.32.3-nftables', 'nftables'],
  ['1.34.3-nftables', 'nftables'],
] as const)('%s', (build, store) => {
  it('has every trait as expected', async () => {
    expect(await differing(build, store)).toEqual([]);
  });

  it.each([
    [/(KUBE-SEP|endpoint)-\S+ saddr 10\.244\.10\.1 /, 'plain missing_hairpin'],
    [/(KUBE-SVC|service)-\S+ .*daddr 10\.96\.0\.10 /, 'plain wrong_masquerade'],
    [/(KUBE-EXT|external)-\S+ saddr 10\.244\.0\.0/, 'local missing_pod_bypass'],
    [/(KUBE-SVC|service)-\S+ (-m recent|saddr @affinity)/, 'sticky wrong_affinity'],
  ])('differs without the rule %s', async (line, difference) => {
    expect(await differing(build, store, [without(line)])).toEqual([difference]);
  });

  it.each([{ sessionAffinity: 'None' }, { sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } } }])(
    'differs from a Service with %j',
    async (spec) => {
      expect(await differing(build, store, [], spec)).toEqual(['sticky wrong_affinity']);
    },
  );
});

it.each(['1.36-nftables', '1.37-nftables'])('finds hairpins in the set that %s keeps them in', async (build) => {
  // The constructed layouts leave that set empty.
  expect(await differing(build, 'nftables')).toEqual(
    ['plain', 'balanced', 'local'].map((name) => `${name} missing_hairpin`),
  );
});

it('finds a load balancer whose source ranges are not enforced', async () => {
  const edit = replacing(/ firewall-\S+fenced/);
  expect(await differing('1.34.3-nftables', 'nftables', [edit])).toEqual(['fenced load_balancer_open']);
});

it('keeps the edges of source ranges out of the public description', async () => {
  const rules = await recordedRules('1.34.3-nftables', 'nftables', [replacing(/ firewall-\S+fenced/)]);
  const key = 'TCP 198.51.100.16:80';
  const expected = new Map(expectationsOf('fenced')).get(key)!;
  const open = await rules.resolve(key, expected.client, expected.traits);
  const closed = {
    ...open,
    traits: open.traits!.map((each) => (each.kind === 'allowed_source_blocked' ? { ...each, value: false } : each)),
  };
  expect(inWords(key, expected, closed)).toBe(
    `${key}: its source ranges are not enforced, which leaves the load balancer open; a client within its source ranges does not get in`,
  );
  expect(describeClients(key, expected, closed)).toEqual([
    `${key}: 203.0.113.254 is outside its source ranges and gets in`,
    `${key}: 192.0.2.0 is within its source ranges and does not get in`,
  ]);
});

it('does not let one backend answer for another where a rule tells them apart', async () => {
  const [low, high] = ['\x0a\xf4\x0a\x02', '\x0a\xf4\x0a\x02'];
  const toOne = { kind: 'range', of: { kind: 'field', field: 'daddr' }, low, high, negated: false } as const;
  const edit = inserting('KUBE-POSTROUTING', toOne, { kind: 'return' });
  expect(await differing('1.34.3-iptables', 'nft', [edit])).toEqual(['plain wrong_masquerade']);
});

describe('nothing is expected', () => {
  const kinds = (...args: Parameters<typeof expectationsOf>) =>
    [...expectationsOf(...args)].flatMap(([, { traits = [] }]) => traits.map(({ kind }) => kind));

  it('of pods, unless kube-proxy knows them by a range', () => {
    expect(kinds('local')).toContain('missing_pod_bypass');
    expect(kinds('local', {}, { podRanges: RANGES.podRanges })).not.toContain('missing_pod_bypass');
    expect(kinds('plain', {}, { podRanges: RANGES.podRanges })).not.toContain('wrong_masquerade');
  });

  it('of source ranges that take in everyone, or are of the other family', () => {
    expect(kinds('fenced')).toContain('load_balancer_open');
    for (const loadBalancerSourceRanges of [['172.16.0.0/12', '0.0.0.0/0'], ['2001:db8::/64']]) {
      expect(kinds('fenced', { loadBalancerSourceRanges }).join()).not.toMatch(/open|blocked/);
    }
  });

  it('of a kube-proxy before 1.26', () => {
    expect(kinds('fenced', {}, { ...RANGES, version: 'v1.25.9' })).toEqual([]);
  });
});
