// A node with one uplink and one pod, whose rules are given in the model.
import type { Family } from '../../../src/lib/ip.ts';
import { addressBytes, be16, subnetOf } from '../../../src/netfilter/bytes.ts';
import type { Kernel } from '../../../src/netfilter/kernel.ts';
import type { Link } from '../../../src/netfilter/packet.ts';
import type { BaseChain } from '../../../src/netfilter/table.ts';
import { addressIn } from './written-rules.ts';

export const link = (name: string, index = 9, role: Link['role'] = 'other'): Link => ({
  name,
  index,
  role,
  hardwareType: role === 'loopback' ? 772 : 1,
  running: true,
});

export const POD = { link: link('cali1', 3, 'pod'), address: addressBytes('10.244.1.7') };
const [LOOPBACK, UPLINK] = [link('lo', 1, 'loopback'), link('eth0', 2)];
const own = (family: Family) => addressBytes(addressIn(family, 1));
const isOwn = (address: string) => address === own('IPv4') || address === own('IPv6');

export function memoryKernel(chains: readonly BaseChain[] = []): Kernel & { pauses: number } {
  const linkTo = (address: string) => (isOwn(address) ? LOOPBACK : address === POD.address ? POD.link : UPLINK);
  const noBridge = () => {
    throw new Error('This node has no bridge.');
  };
  return {
    pauses: 0,
    async pause() {
      this.pauses++;
    },
    loopback: LOOPBACK,
    ephemeralPorts: { low: be16(32_768), high: be16(60_999) },
    baseChains: async () => chains,
    route: async ({ destination }) => ({
      type: isOwn(destination) ? 'local' : 'unicast',
      link: linkTo(destination),
      source: own(destination.length === 4 ? 'IPv4' : 'IPv6'),
    }),
    routesThrough: async ({ destination }, asked) => linkTo(destination) === asked,
    linksHolding: (address) => (isOwn(address) ? [UPLINK] : []),
    addresses: (family, asked = UPLINK) =>
      asked === UPLINK ? [{ address: own(family), subnet: subnetOf(own(family), 24), global: true }] : [],
    ipset: async ({ index }) => ({ name: `set${index}`, member: false }),
    sysctl: (name) => (name.endsWith('forwarding') ? 1 : 0),
    bridge: noBridge,
    bridgePort: noBridge,
    bpfProgram: async () => undefined,
    virtualServer: async () => undefined,
    listener: async () => 'none',
  };
}
