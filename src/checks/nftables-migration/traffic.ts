// Blockers that the node's traffic shows: kube-proxy's counters, conntrack's flows and the traces.
import { formatDuration } from '../../lib/duration.ts';
import { joinHostPort } from '../../lib/ip.ts';
import { listSome } from '../../lib/text.ts';
import type { KubeProxyFacts } from '../../model/kube-proxy-facts.ts';
import { type CountedUse, type NodePortUse, USE_REMEMBERED_MS } from '../../model/migration-facts.ts';
import { factsOf, type Reading } from '../../model/reading.ts';
import { isLocalhost, narrowsToPrimary, servesLocalhost } from '../../proxy/migration/lost-addresses.ts';
import type { View } from '../check.ts';
import type { Observed } from './blocker.ts';

const MOST_OBSTACLES = 3;

/** Undefined unless packets were counted lately. */
function counted({ packets, seenAt = -Infinity, predatesExporter }: CountedUse, now: number): string | undefined {
  if (now - seenAt > USE_REMEMBERED_MS) return undefined;
  const when = predatesExporter ? 'before the exporter started' : `${formatDuration(now - seenAt)} ago`;
  return `${packets} so far, the last ${when}`;
}

const describeUse = ({ address, port, client, seenAt }: NodePortUse, now: number): string =>
  `${joinHostPort(address, port)} (from ${client}, seen ${formatDuration(now - seenAt)} ago)`;

const whyUnread = (reading: Reading<unknown>, otherwise: string): string =>
  reading.state === 'ok' ? otherwise : reading.why;

/** The uses on addresses of one kind, and a note if there are none and some could have been missed. */
function flowsTo({ snapshot, now }: View, fits: (address: string) => boolean, what: string): string | Observed[] {
  const { migration_flows: flows, service_paths: paths } = snapshot;
  const uses = factsOf(flows)?.uses.filter(({ address }) => fits(address)) ?? [];
  if (uses.length > 0) return listSome(uses.map((use) => describeUse(use, now)));
  if (paths.state !== 'ok') return [{ unchecked: `${what}, because ${paths.why}` }];
  if (factsOf(flows)?.complete) return [];
  return [{ unchecked: `${what}, because ${whyUnread(flows, 'there were more flows than could be read in time')}` }];
}

export function localhostNodePorts(view: View, { countedUses }: KubeProxyFacts): Observed[] {
  if (!servesLocalhost(view.history)) return [];
  const reason = 'localhost_node_ports';
  const fix =
    "Point those clients at the node's address or the ClusterIP, then set iptables.localhostNodePorts: false.";
  if (countedUses?.localhostNodePorts) {
    const count = counted(countedUses.localhostNodePorts, view.now);
    return count
      ? [{ reason, evidence: `kube-proxy counts connections to NodePorts on localhost: ${count}.`, fix }]
      : [];
  }
  const uses = flowsTo(view, isLocalhost, 'NodePorts on localhost');
  return typeof uses === 'string' ? [{ reason, evidence: `Clients use NodePorts on localhost: ${uses}.`, fix }] : uses;
}

export function secondAddress(view: View): Observed[] {
  if (!narrowsToPrimary(view.history)) return [];
  const uses = flowsTo(view, (address) => !isLocalhost(address), 'NodePorts on other addresses than the primary one');
  if (typeof uses !== 'string') return uses;
  const primary = factsOf(view.snapshot.migration_flows)?.primaryAddresses.join(' and ');
  const evidence = `Clients use NodePorts on ${uses}. By default nftables mode serves them only on ${primary}.`;
  const fix = "Set nodePortAddresses in kube-proxy's configuration to ranges that cover all these addresses.";
  return [{ reason: 'second_address', evidence, fix }];
}

export function invalidDrop({ snapshot, now }: View, { countedUses, config }: KubeProxyFacts): Observed[] {
  if (config?.tcpBeLiberal || factsOf(snapshot.conntrack)?.tcpBeLiberal) return [];
  const fix = "Set conntrack.tcpBeLiberal: true in kube-proxy's configuration.";
  if (!countedUses?.invalidDrops) {
    return [{ unchecked: 'whether kube-proxy drops any INVALID packets, because it has no counter for that here' }];
  }
  const count = counted(countedUses.invalidDrops, now);
  const evidence = `kube-proxy drops INVALID packets: ${count}. nftables mode lets them pass, and they can reset connections.`;
  return count ? [{ reason: 'invalid_drop', evidence, fix }] : [];
}

export function firewall({ snapshot: { service_paths: paths } }: View): Observed[] {
  const accepted = factsOf(paths)?.migration?.accepted;
  if (!accepted)
    return [{ unchecked: `the node's firewall, because ${whyUnread(paths, 'it has not been traced yet')}` }];
  const certain = accepted.filter((each) => each.certain);
  if (certain.length === 0) {
    return accepted.slice(0, 1).map(({ path, obstacle }) => ({
      unchecked: `which connections ${path} the firewall lets through by itself. Some would end at ${obstacle.replace(/\.$/, '')}`,
    }));
  }
  const byObstacle = new Map(certain.toReversed().map((each) => [each.obstacle, each]));
  return [...byObstacle.values()].slice(0, MOST_OBSTACLES).map(({ obstacle, wholeRule, fix }) => {
    const all = listSome(
      certain.filter((each) => each.obstacle === obstacle).map(({ path }) => path),
      2,
    );
    return {
      reason: 'firewall',
      evidence: `Only kube-proxy's own rules let connections ${all} through. Without them they end at ${obstacle}`,
      wholeRule,
      fix,
    };
  });
}
