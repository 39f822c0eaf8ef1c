import type { LabNode } from '../harness/index.ts';
import { ipv4Of } from './families.ts';
import { addRules } from './rules.ts';

/** Docker 28 with one published port. As by default, it sets FORWARD's policy to DROP and leaves IPv6 alone. */
export async function docker(node: LabNode, publishedPort = 5000): Promise<void> {
  const container = '172.17.0.2';
  await node.sh('ip link add docker0 up type bridge; ip address add 172.17.0.1/16 dev docker0');
  await addRules(node, ipv4Of(node), {
    raw: `-A PREROUTING -d ${container} ! -i docker0 -j DROP`,
    nat: `
      -A PREROUTING -m addrtype --dst-type LOCAL -j DOCKER
      -A OUTPUT ! -d 127.0.0.0/8 -m addrtype --dst-type LOCAL -j DOCKER
      -I POSTROUTING -s 172.17.0.0/16 ! -o docker0 -j MASQUERADE
      -A DOCKER -i docker0 -j RETURN
      -A DOCKER ! -i docker0 -p tcp --dport ${publishedPort} -j DNAT --to-destination ${container}:5000`,
    filter: `
      -P FORWARD DROP
      -I FORWARD -j DOCKER-FORWARD
      -I FORWARD -j DOCKER-USER
      -A DOCKER-USER -j RETURN
      -A DOCKER-FORWARD -j DOCKER-CT
      -A DOCKER-FORWARD -j DOCKER-ISOLATION-STAGE-1
      -A DOCKER-FORWARD -j DOCKER-BRIDGE
      -A DOCKER-FORWARD -i docker0 -j ACCEPT
      -A DOCKER-CT -o docker0 -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
      -A DOCKER-ISOLATION-STAGE-1 -i docker0 ! -o docker0 -j DOCKER-ISOLATION-STAGE-2
      -A DOCKER-ISOLATION-STAGE-2 -o docker0 -j DROP
      -A DOCKER-BRIDGE -o docker0 -j DOCKER
      -A DOCKER -d ${container} ! -i docker0 -o docker0 -p tcp --dport 5000 -j ACCEPT
      -A DOCKER ! -i docker0 -o docker0 -j DROP`,
  });
}
