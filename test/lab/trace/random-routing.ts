import { API_ADDRESS } from '../harness/index.ts';
import { type Change, feed } from './change.ts';
import { anyAddress, anySubnet, type Draw, hex, INTERFACES, MARKS, several } from './matches.ts';
import { ADDRESSES, SUBNETS } from './topology.ts';

/** `ip rule`s to tables that refuse packets or use the second uplink. */
export function randomPolicyRoutes(draw: Draw): Change {
  const { random, family } = draw;
  const everything = family === 4 ? '0.0.0.0/0' : '::/0';
  const apply = family === 4 ? [`rule add pref 99 to ${API_ADDRESS} lookup main`] : [];
  const undo = family === 4 ? ['rule delete pref 99'] : [];

  const selectors = several(1 + random.below(3), () => {
    const mark = hex(random.pick([...MARKS, 0x4000]));
    return random.pick([
      `fwmark ${mark}/${mark}`,
      `fwmark ${mark}/${mark}`,
      `fwmark ${mark}`,
      `from ${anyAddress(draw, 'source')}`,
      `from ${anySubnet(draw)}`,
      `to ${anySubnet(draw)}`,
      `iif ${random.pick(INTERFACES)}`,
      `not from ${SUBNETS.pods[family]} iif ${random.pick(INTERFACES)}`,
    ]);
  });
  for (const [index, selector] of selectors.entries()) {
    const table = 100 + index;
    const refusal = random.pick(['blackhole', 'unreachable', 'prohibit']);
    const routes = random.pick([
      [`${refusal} ${random.oneIn(2) ? everything : anySubnet(draw)}`],
      // Local pods keep their routes: nothing beyond the node could deliver to them.
      ...several(2, () => [
        `${everything} via ${ADDRESSES.secondGateway[family]} dev eth1`,
        `throw ${SUBNETS.routed[family]}`,
        `throw ${SUBNETS.bridged[family]}`,
      ]),
    ]);
    // Routes go first, because the kernel finds an IPv6 gateway through the rules.
    apply.unshift(...routes.map((route) => `route add ${route} table ${table}`));
    apply.push(`rule add pref ${table} ${selector} ${random.oneIn(8) ? refusal : `lookup ${table}`}`);
    undo.push(`rule delete pref ${table}`, ...routes.map((route) => `route delete ${route} table ${table}`));
  }
  return { apply: feed(`ip -${family} -batch -`, apply), undo: feed(`ip -${family} -force -batch -`, undo) };
}

export function randomSysctl({ random, family }: Draw): Change {
  const link = random.pick(['eth0', 'eth1', 'cali1', 'cni0']);
  const choices: [path: string, value: number, normal: number][] =
    family === 4
      ? [
          ['ipv4/conf/all/rp_filter', 1, 0],
          ['ipv4/conf/all/rp_filter', 2, 0],
          [`ipv4/conf/${link}/rp_filter`, 1, 0],
          ['ipv4/conf/all/src_valid_mark', 1, 0],
          ['ipv4/ip_forward', 0, 1],
          [`ipv4/conf/${link}/forwarding`, 0, 1],
          ['bridge/bridge-nf-call-iptables', 0, 1],
        ]
      : [
          ['ipv6/conf/all/forwarding', 0, 1],
          // Unlike its IPv4 namesake, this one does not stop forwarding.
          [`ipv6/conf/${link}/forwarding`, 0, 1],
          ['bridge/bridge-nf-call-ip6tables', 0, 1],
        ];
  const [path, value, normal] = random.pick(choices);
  return { apply: `echo ${value} >/proc/sys/net/${path}`, undo: `echo ${normal} >/proc/sys/net/${path}` };
}
