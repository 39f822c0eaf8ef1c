// tcpdump on a host's eth0, for the packets that a node has made itself.
import { API_ADDRESS, type Host, type LabNode } from '../harness/index.ts';

export interface Packet {
  /** In seconds. */
  time: number;
  destination: string;
  /** Absent for ICMP. */
  port?: number;
  line: string;
}

/** Ends the capture, and gives what it saw. */
export type Capture = () => Promise<Packet[]>;

/** All that a process without NET_RAW can send. What a kernel sends by itself, such as an ICMP error, is left out. */
const SENT_BY_A_PROCESS = '(tcp or udp or sctp or icmp[icmptype] = icmp-echo or (icmp6 and ip6[40] = 128))';
const FROM_A_NODE = '((ip and ip[8] <= 128) or (ip6 and ip6[7] <= 128))';

/** Gives a host's packets a TTL that no node uses, so that a capture tells them from probes whatever their ports. */
export function markTraffic(host: Host): Promise<void> {
  return host.sysctl({ 'net.ipv4.ip_default_ttl': 200, 'net.ipv6.conf.eth0.hop_limit': 200 });
}

async function capture(host: Host, direction: 'in' | 'out', filter: string): Promise<Capture> {
  const flags = ['-nqltt', '--immediate-mode', '-s128', '-Zroot', '-ieth0', `-Q${direction}`];
  const tcpdump = host.spawn('tcpdump', ['tcpdump', ...flags, [SENT_BY_A_PROCESS, FROM_A_NODE, filter].join(' and ')]);
  await tcpdump.waitFor(`tcpdump on ${host.name}`, () => tcpdump.log().includes('listening on'));
  return async () => {
    await tcpdump.stop();
    const log = tcpdump.log();
    if (!/^0 packets dropped by kernel/m.test(log)) throw new Error(`The capture is incomplete.\n${tcpdump.logTail()}`);
    return (log.match(/^\d+\.\d+ .*/gm) ?? []).map((line) => {
      const [, destination, port] = / > ((?:\d+\.){3}\d+|[\da-f:]+)(?:\.(\d+))?: /.exec(line) ?? [];
      if (!destination) throw new Error(`tcpdump printed a packet without a destination: ${line}`);
      return { time: parseFloat(line), destination, port: port ? Number(port) : undefined, line };
    });
  };
}

/** What nodes send to a pod or to an outside host, or through it. */
export async function captureArrivals(host: Host): Promise<Capture> {
  return capture(host, 'in', `ether dst ${await host.macAddress()}`);
}

/** What leaves a node, apart from its connections to the API server and the exporter's answers. */
export function captureDepartures(node: LabNode): Promise<Capture> {
  const api = `dst host ${API_ADDRESS} and tcp dst port ${new URL(node.apiUrl).port}`;
  return capture(node, 'out', `not (${api}) and not tcp src port 10349`);
}

export function mostInAMinute(packets: Packet[]): number {
  const from = (start: number) => packets.filter(({ time }) => time >= start && time < start + 60).length;
  return Math.max(0, ...packets.map(({ time }) => from(time)));
}
