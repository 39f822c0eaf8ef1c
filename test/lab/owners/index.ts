// What other programs set up on a node: their rules, ipsets, routes, links and pods.
export * from './antrea.ts';
export * from './aws-vpc-cni.ts';
export * from './bridge.ts';
export * from './calico.ts';
export * from './cilium.ts';
export * from './docker.ts';
export * from './fabric.ts';
export * from './families.ts';
export * from './firewalld.ts';
export * from './flannel.ts';
export * from './kube-router.ts';
export * from './node-local-dns.ts';
export { Pod, POD_PORT, type Pods, type PolicyOptions } from './pods.ts';
export * from './portmap.ts';
export * from './ptp.ts';
export * from './ufw.ts';
