// Judges one store from a few probes, whose cost does not grow with the number of Services.
import { parseFrontendKey } from '../../model/frontend.ts';
import { CT_STATUS } from '../../netfilter/packet.ts';
import type { BaseChain, Hook, RuleStore } from '../../netfilter/table.ts';
import { type Branch, moveOn, stepsOf } from '../../netfilter/trace/branch.ts';
import type { RuleSet } from '../../model/kernel-facts.ts';
import { listDispatch, readLabel } from './dispatch.ts';
import { jumpOf, KUBE_PROXY_TABLE } from './own-chains.ts';
import type { ProgrammedRules } from './programmed.ts';

/** Of a chain's rules or a map's elements, a survey needs no more than this. */
export const SURVEY_SAMPLE = 100;
const API_SERVICE = 'default/kubernetes';
const FRONTENDS_TRIED = 5;
const NOWHERE = { IPv4: '198.51.100.254', IPv6: '2001:db8:ffff::fd' };
/** Whichever bit kube-proxy masquerades by. */
const EVERY_MARK = 0xffffffff;

export interface SurveyOptions {
  readonly store: RuleStore;
  /** This kube-proxy ends nat KUBE-SERVICES with a jump for NodePorts, so that the chain is never empty. */
  readonly dispatchNeverEmpty: boolean;
  readonly dormant?: boolean;
}

type Missing = RuleSet['missing'];

/** Takes a marked packet for no Service through one hook. */
async function pass({ prober }: ProgrammedRules, hook: Hook, invalid = false): Promise<readonly Branch[]> {
  const [run, first] = prober.begin({
    from: 'outside',
    protocol: 'TCP',
    address: NOWHERE[prober.setting.family],
    port: 9,
  });
  const { packet } = first;
  const connection = { original: packet, translated: packet, mark: 0, status: CT_STATUS.dnatDone };
  const state = invalid ? ({ state: 'invalid' } as const) : ({ state: 'new', connection, mark: EVERY_MARK } as const);
  return prober.through(run, hook, moveOn(first, state));
}

async function canEnd(rules: ProgrammedRules, hook: Hook, effect: 'translate' | 'accept'): Promise<boolean> {
  const steps = (await pass(rules, hook)).flatMap(stepsOf);
  return steps.some((step) => step.kind === 'rule' && (step.effect === effect || step.effect === 'doubt'));
}

async function missingFromIptables(rules: ProgrammedRules, { dispatchNeverEmpty }: SurveyOptions): Promise<Missing> {
  const base = (table: string, hook: Hook): BaseChain | undefined =>
    rules.chains.find((chain) => chain.table.name === table && chain.hook === hook);
  const jump = async (table: string, hook: Hook, to: string): Promise<string[]> => {
    const chain = base(table, hook);
    const found = chain && (await chain.table.rules(chain.name)).some((rule) => jumpOf(rule) === to);
    return found ? [] : [`${table} ${hook.toUpperCase()} -> ${to}`];
  };
  const nat = rules.chains.find(({ table }) => table.name === 'nat')?.table;
  const holds = async (chain: string, what: string): Promise<string[]> =>
    (await nat?.rules(chain))?.length ? [] : [`${what} in nat ${chain}`];
  const leadsTo = async (
    table: string,
    hook: Hook,
    chain: string,
    effect: 'translate' | 'accept',
    what: string,
  ): Promise<string[]> => {
    const unhooked = await jump(table, hook, chain);
    return unhooked.length > 0 || (await canEnd(rules, hook, effect)) ? unhooked : [`${what} in ${table} ${chain}`];
  };
  // Only what every kube-proxy since 1.15 writes in both modes, with or without Services.
  return {
    services: [
      ...(await jump('nat', 'prerouting', 'KUBE-SERVICES')),
      ...(await jump('nat', 'output', 'KUBE-SERVICES')),
      ...(dispatchNeverEmpty ? await holds('KUBE-SERVICES', 'the rules') : []),
    ],
    masquerade: [
      ...(await leadsTo('nat', 'postrouting', 'KUBE-POSTROUTING', 'translate', 'MASQUERADE')),
      ...(await holds('KUBE-MARK-MASQ', 'MARK')),
    ],
    forward: await leadsTo('filter', 'forward', 'KUBE-FORWARD', 'accept', 'ACCEPT'),
  };
}

async function missingFromNftables(rules: ProgrammedRules, { dormant }: SurveyOptions): Promise<Missing> {
  const { family, pause } = rules.prober.setting;
  const title = `table ${family === 'IPv6' ? 'ip6' : 'ip'} ${KUBE_PROXY_TABLE}`;
  // An accept in one nftables table cannot overrule another's drop, so this mode has no forwarding rules.
  const missing: Missing = { services: [], masquerade: [], forward: [] };
  if (dormant) return { ...missing, services: [`every hook of ${title}, which is dormant`] };
  for (const hook of ['prerouting', 'output']) {
    const { maps } = await listDispatch(
      rules.chains.filter((chain) => chain.type === 'nat' && chain.hook === hook),
      pause,
    );
    const lacking = !maps.has('addresses') ? 'Service addresses' : !maps.has('nodePorts') && 'NodePorts';
    if (lacking) missing.services.push(`${title}: nat ${hook} -> the map of ${lacking}`);
  }
  if (!(await canEnd(rules, 'postrouting', 'translate')))
    missing.masquerade.push(`${title}: nat postrouting -> masquerade`);
  return missing;
}

/** The hooks may stand, and some rule still keep every packet from the Services. */
async function bypassed(rules: ProgrammedRules, frontends: readonly string[]): Promise<string[]> {
  const dead = new Set(['external', 'internal'] as const);
  for (const key of frontends.slice(0, FRONTENDS_TRIED)) {
    const found = await rules.resolve(key);
    for (const path of dead) if (found[path].kind !== 'none') dead.delete(path);
    if (dead.size === 0) break;
  }
  const origins = { external: 'from other hosts', internal: 'from the node itself' };
  return frontends.length === 0 ? [] : [...dead].map((path) => `a way to the Services' backends ${origins[path]}`);
}

/** Without endpoints, default/kubernetes has only a rule that refuses its port. nftables mode does not name it there. */
const mayBeApiService = ([key, label]: readonly [string, string]): boolean =>
  /^TCP .*:443$/.test(key) && (readLabel(label).service ?? API_SERVICE) === API_SERVICE;

export async function surveyRules(
  rules: ProgrammedRules,
  options: SurveyOptions,
): Promise<Omit<RuleSet, 'usedByKubelet'>> {
  const { store } = options;
  const { translating, refusing } = rules;
  const byAddress = [...translating.frontends.keys()].filter((key) => parseFrontendKey(key).address);
  const missing = await (store === 'nftables' ? missingFromNftables : missingFromIptables)(rules, options);
  if (missing.services.length === 0) missing.services.push(...(await bypassed(rules, byAddress)));

  const liveModes: RuleSet['liveModes'] = [];
  if (
    store === 'nftables'
      ? translating.maps.has('addresses') || refusing.maps.has('addresses')
      : rules.frontends.size > 0
  ) {
    liveModes.push(store === 'nftables' ? 'nftables' : 'iptables');
  }
  if (translating.usesIpsets || refusing.usesIpsets) liveModes.push('ipvs');
  return {
    store,
    family: rules.prober.setting.family,
    liveModes,
    // IPVS mode writes a set's nat rule only while the set has members.
    hasServices: rules.frontends.size > 0 || translating.usesIpsets,
    hasServiceAddresses: byAddress.length > 0 || [...refusing.frontends].some(mayBeApiService),
    missing,
    dropsInvalid: (await pass(rules, 'forward', true)).every(({ end }) => end === 'dropped'),
  };
}
