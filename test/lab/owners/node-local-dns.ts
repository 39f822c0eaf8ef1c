import type { Daemon, LabNode } from '../harness/index.ts';
import { ipv4Of } from './families.ts';
import { addRules, comment, each } from './rules.ts';

export const NODE_LOCAL_DNS_ADDRESS = '169.254.20.10';

/**
 * NodeLocal DNSCache, which takes over the DNS Service's ClusterIP. In place of DNS, its port 53 answers HTTP and UDP
 * with NODE_LOCAL_DNS_ADDRESS. Killing the returned process leaves the rules and the link behind, as a crash does.
 */
export async function nodeLocalDns(node: LabNode, clusterIP: string): Promise<Daemon> {
  const addresses = [NODE_LOCAL_DNS_ADDRESS, clusterIP];
  // The real link is a dummy that stays down. Not every kernel has that type, and an empty bridge behaves alike.
  await node.sh(`
    ip link add nodelocaldns arp off type bridge
    ${each(addresses, (address) => `ip address add ${address}/32 dev nodelocaldns`)}`);

  const untrack = `${comment('NodeLocal DNS Cache: skip conntrack')} -j NOTRACK`;
  const accept = `${comment('NodeLocal DNS Cache: allow DNS traffic')} -j ACCEPT`;
  const eachSocket = (write: (query: string, answer: string) => string) =>
    each(addresses, (address) =>
      each(['tcp', 'udp'], (protocol) =>
        write(`-p ${protocol} -d ${address} --dport 53`, `-p ${protocol} -s ${address} --sport 53`),
      ),
    );
  await addRules(node, ipv4Of(node), {
    raw: `
      ${eachSocket((query) => `-I PREROUTING ${query} ${untrack}`)}
      ${eachSocket((query, answer) => `-I OUTPUT ${answer} ${untrack}\n-I OUTPUT ${query} ${untrack}`)}
      ${each(addresses, (address) => `-I OUTPUT -p tcp -d ${address} --dport 8080 ${untrack}`)}
      ${each(addresses, (address) => `-I OUTPUT -p tcp -s ${address} --sport 8080 ${untrack}`)}`,
    filter: eachSocket((query, answer) => `-I INPUT ${query} ${accept}\n-I OUTPUT ${answer} ${accept}`),
  });

  const cache = node.spawnScript(
    'node-local-dns',
    `import { createSocket } from 'node:dgram';
    import { createServer } from 'node:http';
    const answer = '${NODE_LOCAL_DNS_ADDRESS}';
    for (const address of ${JSON.stringify(addresses)}) {
      const udp = createSocket('udp4', (_, from) => udp.send(answer, from.port, from.address));
      udp.bind(53, address, () => createServer((_, response) => response.end(answer)).listen(53, address));
    }`,
  );
  await cache.waitFor(
    'the DNS cache to listen',
    async () => (await node.connect(clusterIP, 53)) === NODE_LOCAL_DNS_ADDRESS,
  );
  return cache;
}
