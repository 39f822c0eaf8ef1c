import { describe, expect, it } from 'vitest';
import { ownerOf } from '../../../src/topology/owners.ts';

describe('ownerOf', () => {
  it.each([
    ['Calico', 'filter', 'cali-fw-cali0123456789a'],
    ['Calico', 'filter', 'cali-tw-eni0123456789a'],
    ['Calico', 'filter', 'cali-po-_3CJ_GmvE9pcCktVJ2ep'],
    ['Calico', 'filter', 'cali-pri-kns.default'],
    ['Calico', 'mangle', 'cali-fh-eth0'],
    ['Calico', 'filter', 'cali-thfw-eth0'],
    ['Calico', 'calico', 'filter-cali-fw-cali0123456789a'],
    ['kube-router', 'filter', 'KUBE-POD-FW-24CAQJ4LYSAY3PHB'],
    ['kube-router', 'filter', 'KUBE-NWPLCY-DEFAULT'],
    ['Azure NPM', 'filter', 'AZURE-NPM-EGRESS'],
    ['kube-network-policies', 'kube-network-policies', 'postrouting'],
    ['kube-network-policies', 'kindnet-network-policies', 'prerouting'],
    ['Antrea', 'filter', 'ANTREA-POL-INGRESS-RULES'],
    ['Weave Net', 'filter', 'WEAVE-NPC-EGRESS'],
  ])("takes a drop as %s's NetworkPolicy in %s %s", (name, table, chain) => {
    expect(ownerOf({ table, chain })).toMatchObject({ name, enforcesNetworkPolicy: true });
  });

  it.each([
    ['Calico', 'filter', 'cali-from-wl-dispatch', 'Unknown interface'],
    ['Calico', 'raw', 'cali-PREROUTING', undefined],
    ['Calico', 'calico', 'filter-cali-INPUT', undefined],
    ['Calico', 'filter', 'FORWARD', 'cali:S93hcgKJrXEqnTfs'],
    ['kube-router', 'filter', 'KUBE-ROUTER-FORWARD', undefined],
    ['kube-router', 'filter', 'INPUT', 'kube-router netpol - 4IA2OSFRMVNDXBVV'],
    ['Antrea', 'nat', 'ANTREA-POSTROUTING', undefined],
    ['Weave Net', 'nat', 'WEAVE', undefined],
    ['Cilium', 'mangle', 'OLD_CILIUM_PRE_mangle', undefined],
    ['Cilium', 'nat', 'POSTROUTING', 'cilium-feeder: CILIUM_POST_nat'],
    ['flannel', 'filter', 'FLANNEL-FWD', undefined],
    ['flannel', 'flannel-ipv4', 'postrtg', undefined],
    ['AWS VPC CNI', 'nat', 'AWS-SNAT-CHAIN-0', undefined],
    ['AWS VPC CNI', 'mangle', 'PREROUTING', 'AWS, primary ENI'],
    ['CNI portmap plugin', 'nat', 'CNI-DN-0123456789abcdef01234', undefined],
    ['CNI firewall plugin', 'filter', 'CNI-FORWARD', undefined],
    ['AWS VPC CNI', 'aws-cni', 'nat-prerouting', undefined],
    ['kindnet', 'kindnet-ipmasq', 'postrouting', undefined],
    ['Azure CNI', 'nat', 'SWIFT', undefined],
    ['ip-masq-agent', 'nat', 'IP-MASQ-AGENT', undefined],
    ['NodeLocal DNSCache', 'raw', 'PREROUTING', 'NodeLocal DNS Cache: skip conntrack'],
    ['Docker', 'filter', 'DOCKER-ISOLATION-STAGE-2', undefined],
    ['ufw', 'filter', 'ufw6-user-forward', undefined],
    ['firewalld', 'firewalld', 'filter_FWD_public', undefined],
    ['firewalld', 'filter', 'FWDI_public', undefined],
  ])('names %s, but no NetworkPolicy, in %s %s', (name, table, chain, comment) => {
    expect(ownerOf({ table, chain, comment })).toMatchObject({ name, enforcesNetworkPolicy: false });
  });

  it.each([
    ['nat', 'KUBE-SERVICES', 'kube-router/metrics cluster IP'],
    ['nat', 'KUBE-SVC-TCOU7JCQXEZGVUNU', 'cilium-system/hubble:grpc -> 10.244.0.2:4245'],
    ['kube-proxy', 'services', 'cilium-system/hubble'],
    ['filter', 'KUBE-FIREWALL', undefined],
    ['filter', 'KUBE-PROXY-FIREWALL', undefined],
    ['filter', 'FORWARD', undefined],
    ['filter', 'FORWARD', 'AWS metadata is off limits'],
    ['filter', 'DOCKERS', undefined],
  ])("does not claim kube-proxy's, kubelet's or an administrator's rule in %s %s", (table, chain, comment) => {
    expect(ownerOf({ table, chain, comment })).toBeUndefined();
  });

  it('trusts a chain more than a comment', () => {
    expect(ownerOf({ table: 'filter', chain: 'ufw-user-input', comment: 'cali:x' })?.name).toBe('ufw');
  });
});
