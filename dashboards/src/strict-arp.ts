import type { Shown } from './panels.ts';
import * as q from './queries.ts';
import { checkStates, STATES } from './states.ts';

const UNREAD = -1;

export const YES_NO: readonly Shown[] = [
  { ...STATES.unknown, code: UNREAD },
  { code: 0, text: 'No', color: 'text' },
  { code: 1, text: 'Yes', color: 'blue' },
];

export const VERDICTS: readonly Shown[] = [
  { ...STATES.healthy, text: 'OK' },
  STATES.unknown,
  { ...STATES.warning, text: 'Wrong (warning)' },
  { ...STATES.critical, text: 'Wrong (critical)' },
];

function onIpvsNodes(query: string, whenAbsent: number): string {
  return `${q.inMode('ipvs', query)} or ${q.nodesInMode('ipvs')} * ${whenAbsent}`;
}

/** Each has a value for every IPVS node, and for no other. */
export const STRICT_ARP = {
  Needed: onIpvsNodes(q.gauge('kube_proxy_strict_arp_needed'), UNREAD),
  Configured: onIpvsNodes(q.gauge('kube_proxy_strict_arp_configured'), UNREAD),
  Effective: onIpvsNodes(q.gauge('kube_proxy_strict_arp_effective'), UNREAD),
  Verdict: onIpvsNodes(q.perNode(checkStates('now', 'check=~"strict_arp_.+"')), STATES.unknown.code),
};
