// Ways to change what a Service does besides choosing its backends, found with the system's own tools.
import type { LabNode } from '../harness/index.ts';
import type { Victim } from './damage.ts';

export type TraitProblem =
  | 'load_balancer_open'
  | 'allowed_source_blocked'
  | 'wrong_masquerade'
  | 'missing_hairpin'
  | 'missing_pod_bypass'
  | 'wrong_affinity';

export interface TraitDamage {
  problem: TraitProblem;
  command: string;
}

export interface TraitVictim extends Victim {
  ingressIPs: string[];
  endpoints: { addresses: string[]; nodeName?: string }[];
}

type Finder = (victim: TraitVictim) => TraitDamage[];

/** One rule, and the commands that delete it and put another in its place. */
interface Line {
  text: string;
  /** The Service's chain that it leads to. */
  next?: string;
  remove: string;
  replace(text: string): string;
}

/** kube-proxy's iptables and nftables layouts have the same chains under different names. */
interface Layout {
  rules(chain: string | undefined): Line[];
  /** The chains of each port at one address: the one that chooses backends, and the one for source ranges. */
  dispatch(address: string): { chain: string; firewall?: string }[];
  masquerade(chain: string): string;
  firewallDamage(chain: string, external: string): TraitDamage[];
  affinityDamage(sticky: Line): string[];
}

const MARKS = /KUBE-MARK-MASQ|mark-for-masquerade/;
const FROM_RANGE = /^(-s|ip6? saddr) \S+\/\d+ /;
const isEndpoint = (chain = '') => /^(KUBE-SEP|endpoint)-/.test(chain);
const damage = (problem: TraitProblem, ...commands: string[]) => commands.map((command) => ({ problem, command }));

async function iptablesLayout(node: LabNode, family: 4 | 6): Promise<Layout> {
  const tool = family === 4 ? 'iptables' : 'ip6tables';
  const nat = `${tool} -t nat`;
  const chains = new Map<string | undefined, Line[]>();
  for (const [, chain, text = ''] of (await node.run([`${tool}-save`, '-t', 'nat'])).matchAll(/^-A (\S+) (.*)$/gm)) {
    const lines = chains.get(chain) ?? [];
    const at = `${chain} ${lines.length + 1}`;
    const next = /-j (KUBE-(?:SVC|SVL|EXT|FW|SEP)-\w+)/.exec(text)?.[1];
    chains.set(chain, [...lines, { text, next, remove: `${nat} -D ${at}`, replace: (by) => `${nat} -R ${at} ${by}` }]);
  }
  const rules = (chain: string | undefined) => chains.get(chain) ?? [];
  return {
    rules,
    dispatch: (address) =>
      rules('KUBE-SERVICES')
        .filter(({ text }) => text.startsWith(`-d ${address}/`))
        .map(({ next = '' }) =>
          next.startsWith('KUBE-FW-') ? { chain: rules(next)[0]!.next!, firewall: next } : { chain: next },
        ),
    masquerade: (chain) => `${nat} -I ${chain} -j KUBE-MARK-MASQ`,
    firewallDamage(chain, external) {
      const [first, second] = rules(chain);
      const widened = first!.text.replace(/\/(\d+)/, (_, length) => `/${Number(length) - 1}`);
      // The load balancer's own address may follow the ranges.
      const hasSecondRange = second?.next && !/^-s (198\.18\.|2001:db8:1::)/.test(second.text);
      return [
        ...damage('load_balancer_open', `${nat} -A ${chain} -j ${external}`, first!.replace(widened)),
        ...damage('allowed_source_blocked', ...(hasSecondRange ? [second.remove] : [])),
      ];
    },
    affinityDamage: (sticky) => [sticky.remove, sticky.replace(sticky.text.replace(/--seconds \d+/, '--seconds 7'))],
  };
}

async function nftablesLayout(node: LabNode, family: 4 | 6): Promise<Layout> {
  const table = `${family === 4 ? 'ip' : 'ip6'} kube-proxy`;
  const listed = await node.sh(`nft -a list table ${table}`);
  const blocks = new Map(
    [...listed.matchAll(/^\t(?:chain|map) (\S+) \{.*\n([^]*?)^\t\}/gm)].map((m) => [m[1]!, m[2]!]),
  );
  const rules = (chain = ''): Line[] =>
    [...(blocks.get(chain) ?? '').matchAll(/^\t\t(.*) # handle (\d+)$/gm)].flatMap(([, text = '', handle]) => {
      const at = `rule ${table} ${chain} handle ${handle}`;
      // nft 1.0.6 aborts on `replace` with a set of ranges.
      const line = {
        text,
        remove: `nft 'delete ${at}'`,
        replace: (by: string) => `nft 'insert ${at} ${by}'; nft 'delete ${at}'`,
      };
      const targets = [...text.matchAll(/goto ([^\s,]+)/g)];
      return targets.length > 0 ? targets.map(([, next]) => ({ ...line, next })) : [line];
    });
  const elements = (map: string, address: string) =>
    [...blocks.get(map)!.matchAll(/([\da-f.:]+) \. (\w+ \. \d+)[^:\n]* : goto ([^\s,]+)/g)].filter(
      (m) => m[1] === address,
    );
  return {
    rules,
    dispatch: (address) =>
      elements('service-ips', address).map(([, , port, chain = '']) => ({
        chain,
        firewall: elements('firewall-ips', address).find((each) => each[2] === port)?.[3],
      })),
    masquerade: (chain) => `nft 'insert rule ${table} ${chain} jump mark-for-masquerade'`,
    firewallDamage(chain) {
      const fence = rules(chain)[0]!;
      const narrowed = fence.text.replace('192.168.4.0/24', '192.168.4.0/25');
      return [
        ...damage('load_balancer_open', fence.remove),
        ...damage('allowed_source_blocked', ...(narrowed === fence.text ? [] : [fence.replace(narrowed)])),
      ];
    },
    affinityDamage: (sticky) => [
      sticky.remove,
      ...rules(sticky.next)
        .filter(({ text }) => text.startsWith('update'))
        .map(({ remove }) => remove),
    ],
  };
}

function inRules(layout: Layout, nodeName: string): Finder {
  const endpointsOf = (chain: string | undefined) =>
    [...new Set(layout.rules(chain).flatMap(({ next }) => (isEndpoint(next) ? next! : [])))].sort();

  function ofClusterIp(chain: string, { endpoints }: TraitVictim): TraitDamage[] {
    const local = endpoints.filter((each) => each.nodeName === nodeName).map(({ addresses }) => addresses[0]);
    const hairpins = endpointsOf(chain)
      .map((endpoint) => layout.rules(endpoint)[0]!)
      .filter(({ text }) => local.includes(/^(?:-s|ip6? saddr) ([\da-f.:]+)/.exec(text)?.[1]));
    const lines = layout.rules(chain);
    // Where kube-proxy knows pods by their interface, this rule is not compared.
    const offCluster = lines.filter(({ text }) => MARKS.test(text) && !/! -i|iifname/.test(text));
    const sticky = lines.filter(({ text }) => /--rcheck|@affinity-/.test(text));
    // With masquerade-all, the rule for the ClusterIP covers hairpins too.
    const masqueradesAll = offCluster.some(({ text }) => !/! -s|saddr !=/.test(text));
    return [
      ...damage('wrong_masquerade', ...offCluster.map(({ remove }) => remove)),
      ...damage('missing_hairpin', ...(masqueradesAll ? [] : hairpins.map(({ remove }) => remove))),
      ...damage('wrong_affinity', ...(sticky.length > 1 ? sticky.flatMap((each) => layout.affinityDamage(each)) : [])),
    ];
  }

  function ofIngress({ chain, firewall }: { chain: string; firewall?: string }): TraitDamage[] {
    const lines = layout.rules(chain);
    const isLocal = lines.some(({ text }) => /src-type LOCAL|saddr type local/.test(text));
    const last = lines.at(-1)!;
    const fromOutside = /src-type LOCAL|saddr type local/.test(last.text) ? [] : endpointsOf(last.next);
    const bypass = lines.filter(
      ({ text, next }) => !firewall && FROM_RANGE.test(text) && endpointsOf(next).join() !== fromOutside.join(),
    );
    const damages = damage('missing_pod_bypass', ...bypass.map(({ remove }) => remove));
    if (fromOutside.length === 0) return damages;
    return [
      ...damages,
      ...damage('wrong_masquerade', isLocal ? layout.masquerade(chain) : lines[0]!.remove),
      ...(firewall ? layout.firewallDamage(firewall, chain) : []),
    ];
  }

  return (victim) => [
    ...victim.clusterIPs
      .flatMap((address) => layout.dispatch(address))
      .flatMap(({ chain }) => ofClusterIp(chain, victim)),
    ...victim.ingressIPs.flatMap((address) => layout.dispatch(address)).flatMap(ofIngress),
  ];
}

async function inIpvs(node: LabNode): Promise<Finder> {
  const [saved, sets] = [await node.run(['ipvsadm', '-Sn']), await node.run(['ipset', 'save'])];
  const servers = [...saved.matchAll(/^-A ((-t|-u|--sctp-service) ([\d.]+):(\d+)) (.*)$/gm)].map(
    ([, server, flag, address, port, options]) => {
      const protocol = { '-t': 'tcp', '-u': 'udp' }[flag!] ?? 'sctp';
      const lines = saved.split('\n').filter((line) => line.startsWith(`-a ${server} `) && line.includes('-w 1'));
      const reals = lines
        .map((line) => /-r (\S+):(\d+)/.exec(line)!)
        .map(([, ip, target]) => `${ip},${protocol}:${target},${ip}`);
      return {
        server,
        address: address!,
        member: `${address},${protocol}:${port}`,
        reals,
        sticky: options!.includes('-p'),
      };
    },
  );
  const has = (set: string, member: string) => sets.includes(`add KUBE-${set} ${member}\n`);
  const at = (addresses: string[]) =>
    servers.filter(({ address, reals }) => addresses.includes(address) && reals.length > 0);
  return ({ clusterIPs, ingressIPs }) => [
    ...at(clusterIPs).flatMap(({ server, reals, sticky }) => [
      ...damage(
        'missing_hairpin',
        ...reals.filter((real) => has('LOOP-BACK', real)).map((real) => `ipset del KUBE-LOOP-BACK ${real}`),
      ),
      ...damage(
        'wrong_affinity',
        ...(reals.length > 1
          ? [...(sticky ? [''] : []), ' -p 7'].map((option) => `ipvsadm -E ${server} -s rr${option}`)
          : []),
      ),
    ]),
    ...at(ingressIPs).flatMap(({ member }) => {
      const ranges = sets
        .split('\n')
        .filter((line) => line.startsWith(`add KUBE-LOAD-BALANCER-SOURCE-CIDR ${member},`));
      return [
        ...damage(
          'wrong_masquerade',
          `ipset ${has('LOAD-BALANCER-LOCAL', member) ? 'del' : 'add'} KUBE-LOAD-BALANCER-LOCAL ${member}`,
        ),
        ...damage('load_balancer_open', ...(ranges.length > 0 ? [`ipset del KUBE-LOAD-BALANCER-FW ${member}`] : [])),
        ...damage('allowed_source_blocked', ...ranges.map((line) => line.replace('add', 'ipset del'))),
      ];
    }),
  ];
}

/** Reads the node's rules once. Of the damage that it finds for one Service, only one can be done. */
export async function traitDamageFinder(node: LabNode): Promise<Finder> {
  const { mode } = node.kubeProxy;
  if (mode === 'ipvs') return inIpvs(node);
  const families: (4 | 6)[] = node.addressV6 ? [4, 6] : [4];
  const layouts = await Promise.all(
    families.map((family) => (mode === 'nftables' ? nftablesLayout : iptablesLayout)(node, family)),
  );
  return (victim) => layouts.flatMap((layout) => inRules(layout, node.name)(victim));
}
