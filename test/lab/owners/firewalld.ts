import type { Daemon, LabNode } from '../harness/index.ts';
import { familiesOf } from './families.ts';
import { FLANNEL_PORT } from './flannel.ts';
import { type FirewallOptions, NODE_DAEMON_PORTS, withPrivateMounts } from './host-firewall.ts';
import { each } from './rules.ts';

/** Trusts the pods and Services, opens the node's ports and masquerades. One write saves a Python start for each. */
function kubernetesZones(node: LabNode): string {
  const trusted = ['10.96.0.0/16', ...familiesOf(node).map(({ clusterCidr }) => clusterCidr)];
  return `
    echo '<zone target="ACCEPT">
      ${each(trusted, (cidr) => `<source address="${cidr}"/>`)}
      <forward/>
    </zone>' >/etc/firewalld/zones/trusted.xml
    echo '<zone>
      ${each(['ssh', 'dhcpv6-client', 'kube-worker'], (name) => `<service name="${name}"/>`)}
      ${each(NODE_DAEMON_PORTS, (port) => `<port protocol="tcp" port="${port}"/>`)}
      <port protocol="udp" port="${FLANNEL_PORT}"/>
      <masquerade/>
      <forward/>
    </zone>' >/etc/firewalld/zones/public.xml`;
}

/**
 * Starts the real firewalld on a node. It flushes iptables as it starts, so kube-proxy is started (or restarted) after
 * it, and other owners must come later.
 */
export async function firewalld(node: LabNode, { kubernetes = false }: FirewallOptions = {}): Promise<Daemon> {
  const script = `
    private_copy /etc/firewalld
    ${kubernetes ? kubernetesZones(node) : ''}
    mkdir /run/dbus
    dbus-daemon --system --nofork --nopidfile &
    until [ -S /run/dbus/system_bus_socket ]; do sleep 0.1; done
    exec firewalld --nofork --nopid --log-target console`;
  const daemon = node.spawn('firewalld', withPrivateMounts(node, script));
  const lastRule = kubernetes ? 'goto filter_IN_trusted' : 'goto filter_IN_public';
  await daemon.waitFor('firewalld to apply its zones', async () =>
    (await node.run(['nft', 'list', 'table', 'inet', 'firewalld'])).includes(lastRule),
  );
  await node.kubeProxy.start();
  return daemon;
}
