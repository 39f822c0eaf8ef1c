import { addressCaptured } from './address-captured.ts';
import { apiUnreachable } from './api-unreachable.ts';
import type { Check } from './check.ts';
import { conntrackFull } from './conntrack-full.ts';
import { conntrackInvalidUnprotected } from './conntrack-invalid-unprotected.ts';
import { conntrackLimitLow } from './conntrack-limit-low.ts';
import { conntrackStaleUdp } from './conntrack-stale-udp.ts';
import { dataplaneDrift } from './dataplane-drift.ts';
import { dnsUnanswered } from './dns-unanswered.ts';
import { healthCheckPortWrong } from './health-check-port-wrong.ts';
import { ipsetFull } from './ipset-full.ts';
import { ipsetWrongType } from './ipset-wrong-type.ts';
import { iptablesBackendSplit } from './iptables-backend-split.ts';
import { kubeProxyDown } from './kube-proxy-down.ts';
import { modeLeftovers } from './mode-leftovers.ts';
import { neighbourFull } from './neighbour-full.ts';
import { nftablesMigrationBlocked } from './nftables-migration-blocked.ts';
import { nodeNameMismatch } from './node-name-mismatch.ts';
import { pathMtuLow } from './path-mtu-low.ts';
import { peerUnreachable } from './peer-unreachable.ts';
import { rulesMissing } from './rules-missing.ts';
import { serviceBackendUnanswered } from './service-backend-unanswered.ts';
import { servicePathBlocked } from './service-path-blocked.ts';
import { serviceFlowsUnanswered } from './service-flows-unanswered.ts';
import { strictArpMissing } from './strict-arp-missing.ts';
import { strictArpUnwanted } from './strict-arp-unwanted.ts';
import { syncFailing } from './sync-failing.ts';
import { syncStale } from './sync-stale.ts';
import { sysctlWrong } from './sysctl-wrong.ts';

/** Causes stand before their effects, which is the order in which failing checks are shown. */
export const CHECKS: readonly Check[] = [
  conntrackFull,
  neighbourFull,
  addressCaptured,
  kubeProxyDown,
  apiUnreachable,
  nodeNameMismatch,
  ipsetWrongType,
  ipsetFull,
  syncFailing,
  syncStale,
  rulesMissing,
  dataplaneDrift,
  sysctlWrong,
  servicePathBlocked,
  peerUnreachable,
  serviceFlowsUnanswered,
  dnsUnanswered,
  serviceBackendUnanswered,
  pathMtuLow,
  healthCheckPortWrong,
  strictArpMissing,
  strictArpUnwanted,
  conntrackLimitLow,
  conntrackStaleUdp,
  modeLeftovers,
  iptablesBackendSplit,
  conntrackInvalidUnprotected,
  nftablesMigrationBlocked,
];
