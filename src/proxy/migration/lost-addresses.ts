// The addresses that serve NodePorts now, and would not in nftables mode.
import { inAnyCidr } from '../../lib/cidrs.ts';
import type { History } from '../../model/history.ts';
import { nodePortScope } from '../node-ports.ts';

export const isLocalhost = (address: string): boolean => address.startsWith('127.');

/** Only iptables mode does, and only in IPv4. */
export function servesLocalhost(history: History): boolean {
  const { mode, config } = history.lastKnown ?? {};
  if (mode !== 'iptables' || config?.localhostNodePorts === false) return false;
  const scope = nodePortScope('IPv4', history);
  return scope === 'all' || inAnyCidr(scope?.ranges ?? [])('127.0.0.1');
}

/** A list that was given means the same in every mode. Only the default differs. */
export const narrowsToPrimary = ({ lastKnown }: History): boolean => lastKnown?.config?.nodePortAddresses.length === 0;
