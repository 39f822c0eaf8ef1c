// Public reports of Services failing on one node, each reproduced from its description. See docs/public-reports.md.
import { GATEWAY_ADDRESS, POD_CIDR } from '../harness/index.ts';
import { ipv4Of, nodeLocalDns, nodeNumber, POD_PORT } from '../owners/index.ts';
import type { Connection } from '../scenarios/breaking.ts';
import type { NodeWithPods, SetUpName } from '../scenarios/set-ups.ts';
import type { Stage } from '../scenarios/stage.ts';

export interface Site extends NodeWithPods {
  stage: Stage;
  /** The DNS Service's ClusterIP. */
  dns: string;
}

interface Reproduction {
  /** The second pod's connection to `web` by default. */
  breaks?: Connection;
  reproduce(): unknown;
}

export interface PublicReport {
  name: string;
  url: string;
  title: string;
  setUp: SetUpName;
  /** A finding names the cause if it matches this. */
  cause: RegExp;
  prepare(site: Site): Reproduction | Promise<Reproduction>;
}

/** The lab's network delivers any packet. A real one drops those that match. */
const dropInNetwork = ({ stage }: Site, match: string) =>
  stage.lab.kernel.run(['nft', '-f', '-'], {
    input: `table ip ${stage.name} {\nchain network { type filter hook prerouting priority raw; iifname br0 ${match} drop; }\n}\n`,
  });

/** The other nodes' end of this node's VXLAN tunnel. */
const farEnd = ({ node }: Site) => `vxlan${4000 + nodeNumber(node)}`;

export const REPORTS: PublicReport[] = [
  {
    name: 'overlay-deleted',
    url: 'https://github.com/flannel-io/flannel/issues/869',
    title: 'A network restart deletes `flannel.1`',
    setUp: 'flannel',
    cause: /flannel\.1|no route|default route/i,
    async prepare(site) {
      await dropInNetwork(site, `ip daddr { ${site.stage.backends.join(', ')} }`);
      return { reproduce: () => site.node.sh('ip link delete flannel.1') };
    },
  },
  {
    name: 'wrong-vtep-mac',
    url: 'https://github.com/rancher/rancher/issues/21169',
    title: "The other nodes have the wrong MAC address for this node's `flannel.1`",
    setUp: 'flannel',
    cause: /\bMAC\b/,
    prepare: (site) => ({
      reproduce: () =>
        site.stage.lab.kernel.sh(
          `ip neighbour replace ${ipv4Of(site.node).host(0)} lladdr 02:00:00:00:ff:ff dev ${farEnd(site)}`,
        ),
    }),
  },
  {
    name: 'new-pod-subnet',
    url: 'https://github.com/OpenTTD/website/issues/93',
    title: 'flannel leases a new subnet, and the pods keep addresses from the old one',
    setUp: 'flannel',
    cause: /pod (subnet|CIDR|range)/i,
    prepare: (site) => ({
      async reproduce() {
        const { node, stage } = site;
        const [leased, old] = [stage.podAddress(128), ipv4Of(node)];
        const mac = (await node.sh('cat /sys/class/net/flannel.1/address')).trim();
        await node.sh(`ip address add ${leased}/32 dev flannel.1; ip address delete ${old.host(0)}/32 dev flannel.1`);
        await stage.lab.kernel.sh(`
          ip route delete ${old.subnet}
          ip neighbour add ${leased} lladdr ${mac} dev ${farEnd(site)}
          ip route add ${leased}/27 via ${leased} dev ${farEnd(site)} onlink`);
      },
    }),
  },
  {
    name: 'duplicate-bridge',
    url: 'https://github.com/flannel-io/flannel/issues/1013',
    title: '`docker0` has the same subnet as `cni0`',
    setUp: 'flannel',
    cause: /docker0/,
    prepare({ node }) {
      const family = ipv4Of(node);
      const address = `${family.host(1)}/${family.subnetBits}`;
      // Docker starts first, so its route is the first of the two.
      const script = `
        ip address delete ${address} dev cni0
        ip link add docker0 up type bridge
        for link in docker0 cni0; do ip address add ${address} dev $link; done`;
      return { reproduce: () => node.sh(script) };
    },
  },
  {
    name: 'exit-node',
    url: 'https://github.com/tailscale/tailscale/issues/14706',
    title: "A Tailscale exit node's routing table takes the pods' traffic",
    setUp: 'calico',
    cause: /tailscale0|table 52/,
    prepare: ({ node }) => ({
      // A veth that leads nowhere stands for the tunnel, whose far end knows no pod.
      reproduce: () =>
        node.sh(`
          ip link add tailscale0 arp off up type veth peer name nowhere
          ip link set nowhere up
          ip address add 100.64.0.2/32 dev tailscale0
          ip route add default dev tailscale0 table 52
          for range in 127.0.0.0/8 192.0.2.0/24; do ip route add throw $range table 52; done
          ip rule add priority 5270 lookup 52`),
    }),
  },
  {
    name: 'no-proxy-arp',
    url: 'https://github.com/projectcalico/calico/issues/3270',
    title: "With no default route, the node does not answer its Calico pods' ARP requests",
    setUp: 'calico',
    cause: /\bARP\b|169\.254\.1\.1/i,
    async prepare({ node, pods }) {
      await node.sh(`ip route add 10.96.0.0/16 via ${GATEWAY_ADDRESS}`);
      return {
        async reproduce() {
          await node.sh('ip route delete default');
          for (const pod of pods) await pod.sh('ip neighbour flush dev eth0');
        },
      };
    },
  },
  {
    name: 'pod-routes-lost',
    url: 'https://github.com/kubernetes-sigs/kubespray/issues/723',
    title: 'A network restart removes the routes to the pods',
    setUp: 'calico',
    cause: /\broutes?\b|rpfilter/i,
    prepare: ({ node, pods }) => ({
      reproduce: () => Promise.all(pods.map(({ address, link }) => node.sh(`ip route delete ${address} dev ${link}`))),
    }),
  },
  {
    name: 'ip-rules-lost',
    url: 'https://github.com/aws/amazon-vpc-cni-k8s/issues/3309',
    title: "systemd-networkd removes the AWS VPC CNI's routing rules",
    setUp: 'aws',
    cause: /rp_filter|ip rule|routing rule/i,
    async prepare(site) {
      // A VPC takes a pod's packets only from the interface that has its address.
      await dropInNetwork(site, `ip saddr ${site.pods[1].address} ip daddr ${POD_CIDR}`);
      return {
        reproduce: () => site.node.sh('for rule in 512 512 1024 1536 32765; do ip rule delete priority $rule; done'),
      };
    },
  },
  {
    name: 'dns-cache-leftovers',
    url: 'https://github.com/kubernetes/dns/pull/690',
    title: "NodeLocal DNSCache's link is gone, and its NOTRACK rules remain",
    setUp: 'ptp',
    cause: /NOTRACK|untracked|NodeLocal/i,
    async prepare({ node, pods, dns }) {
      const cache = await nodeLocalDns(node, dns);
      return {
        breaks: [pods[1], dns, 53],
        async reproduce() {
          await cache.stop('SIGKILL');
          await node.sh('ip link delete nodelocaldns');
        },
      };
    },
  },
  {
    name: 'mtu',
    url: 'https://github.com/flannel-io/flannel/issues/1999',
    title: "The node's MTU is lower than the other nodes', so large answers are lost",
    setUp: 'ptp',
    cause: /\bMTU\b/i,
    async prepare({ stage, node, pods }) {
      const server = await stage.lab.addHost(`${stage.name}-server`);
      await server.sh(`ip route add ${ipv4Of(node).subnet} via ${node.address}`);
      // One full segment: a veth lets a batch of several through, whatever its MTU.
      const large = server.spawnScript(
        'large-answers',
        `import { createServer } from 'node:http';
        createServer((_, response) => response.end('x'.repeat(1300))).listen(${POD_PORT});`,
      );
      stage.onClose(() => large.stop());
      const { clusterIP } = await stage.addService('large', {}, [server.address]);
      return { breaks: [pods[1], clusterIP], reproduce: () => node.sh('ip link set eth0 mtu 1300') };
    },
  },
];
