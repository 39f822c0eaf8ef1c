// What random rules do, as iptables and nft spell it.
import { type Draw, hex, type Hook, MARKS } from './matches.ts';
import { ADDRESSES, BACKEND_PORT, PROXY_PORT } from './topology.ts';

/** Named after the iptables table that allows it. */
export type Purpose = 'raw' | 'mangle' | 'nat' | 'filter';

export interface Action {
  iptables: string;
  nft: string;
}

const action = (iptables: string, nft: string): Action => ({ iptables, nft });
const ACCEPT = action('-j ACCEPT', 'accept');
const DROP = action('-j DROP', 'drop');
const PASSIVE = [
  ACCEPT,
  action('-j RETURN', 'return'),
  action('-j LOG --log-prefix "oracle "', 'log prefix "oracle "'),
];

function marking({ random }: Draw): Action[] {
  const mark = random.oneIn(6) ? 0x4000 : random.pick(MARKS);
  const [bits, others] = [hex(mark), hex(~mark)];
  // Only a new flow's mark is written. Otherwise a client's first data could fare differently from its ACK.
  const whenNew = (iptables: string, nft: string) => action(`-m state --state NEW ${iptables}`, `ct state new ${nft}`);
  return [
    action(`-j MARK --set-mark ${bits}`, `meta mark set ${bits}`),
    action(`-j MARK --set-xmark ${bits}/${bits}`, `meta mark set meta mark | ${bits}`),
    action(`-j MARK --xor-mark ${bits}`, `meta mark set meta mark ^ ${bits}`),
    action(`-j MARK --and-mark ${others}`, `meta mark set meta mark & ${others}`),
    action(`-j CONNMARK --restore-mark --nfmask 0x83 --ctmask 0x83`, 'meta mark set ct mark'),
    whenNew(`-j CONNMARK --set-xmark ${bits}/${bits}`, `ct mark set ct mark | ${bits}`),
    whenNew('-j CONNMARK --save-mark', 'ct mark set meta mark'),
  ];
}

function translating({ random, family, node }: Draw, hook: Hook): Action[] {
  const ip = family === 4 ? 'ip' : 'ip6';
  if (hook === 'postrouting') {
    const source = random.pick([node, ADDRESSES.secondUplink])[family];
    return [
      action('-j MASQUERADE', 'masquerade'),
      action('-j MASQUERADE --random-fully', 'masquerade fully-random'),
      action(`-j SNAT --to-source ${source}`, `snat ${ip} to ${source}`),
    ];
  }
  const address = random.pick([ADDRESSES.decoy, ADDRESSES.decoy, ADDRESSES.remote, ADDRESSES.routed])[family];
  const destination = `${family === 4 ? address : `[${address}]`}:${BACKEND_PORT}`;
  const port = random.pick([PROXY_PORT, PROXY_PORT + 1]);
  return [
    action(`-j DNAT --to-destination ${destination}`, `meta l4proto tcp dnat ${ip} to ${destination}`),
    action(`-j REDIRECT --to-ports ${port}`, `meta l4proto tcp redirect to :${port}`),
  ];
}

export function randomAction(draw: Draw, purpose: Purpose, hook: Hook): Action {
  const { random } = draw;
  if (random.oneIn(4)) return random.pick(PASSIVE);
  switch (purpose) {
    case 'raw':
      return random.pick([DROP, action('-j NOTRACK', 'notrack'), action('-j CT --notrack', 'notrack')]);
    case 'mangle':
      return random.oneIn(5) ? DROP : random.pick(marking(draw));
    case 'nat':
      return random.pick([ACCEPT, ...translating(draw, hook)]);
    case 'filter':
      return random.pick([
        ACCEPT,
        DROP,
        DROP,
        action('-j REJECT', 'reject'),
        action('-j REJECT --reject-with tcp-reset', 'meta l4proto tcp reject with tcp reset'),
      ]);
  }
}

export const HOOKS: Record<Purpose, Hook[]> = {
  raw: ['prerouting', 'output'],
  mangle: ['prerouting', 'prerouting', 'input', 'forward', 'output', 'postrouting'],
  nat: ['prerouting', 'output', 'postrouting'],
  filter: ['input', 'forward', 'forward', 'output'],
};

export const PURPOSES: Purpose[] = ['raw', 'mangle', 'mangle', 'nat', 'nat', 'filter', 'filter', 'filter'];
