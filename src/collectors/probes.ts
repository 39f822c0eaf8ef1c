import { SECOND } from '../lib/duration.ts';
import { printable } from '../lib/text.ts';
import type { Metric } from '../model/metric.ts';
import type { ProbeCounts } from '../model/probe-facts.ts';
import { factsOf } from '../model/reading.ts';
import type { Collector } from './collector.ts';

function byTarget(
  name: string,
  type: 'gauge' | 'counter',
  help: string,
  valueOf: (counts: ProbeCounts) => number | undefined,
): Metric {
  return {
    name,
    type,
    help,
    labels: ['target'],
    collect({ snapshot }, emit) {
      for (const [target, counts] of Object.entries(factsOf(snapshot.probes)?.counts ?? {}))
        emit(valueOf(counts), { target });
    },
  };
}

export const probesCollector: Collector<'probes'> = {
  name: 'probes',
  reads: "the answers to a few probes, which it sends to other nodes and to the cluster's DNS",
  capabilities: [],
  needs: ['kubeproxy', 'network'],
  async open(options, sources) {
    if (!sources.prober) return { state: 'absent', why: 'probes are sent only on Linux' };
    const { ProbeWitness } = await import('../witnesses/probes/witness.ts');
    return new ProbeWitness(options, sources, sources.prober);
  },
  metrics: [
    byTarget(
      'kube_proxy_probe_round_trip_seconds',
      'gauge',
      'The longest round trip among the last probes that were answered, by target: `peer` or `dns`.',
      ({ rttMs }) => rttMs && rttMs / SECOND,
    ),
    byTarget(
      'kube_proxy_probes_sent_total',
      'counter',
      "Probes of other nodes' pod networks and of the cluster's DNS. A kind of probe that a node has never answered is left out.",
      ({ sent }) => sent,
    ),
    byTarget('kube_proxy_probes_lost_total', 'counter', 'Those of them that got no answer.', ({ lost }) => lost),
    {
      name: 'kube_proxy_probe_peers',
      type: 'gauge',
      help: 'Other nodes, counted in each address family: all that are `known`, those lately found `answering`, and those that are alive but `unreachable`.',
      labels: ['state'],
      collect({ snapshot }, emit) {
        const { peers, silent } = factsOf(snapshot.probes) ?? {};
        emit(peers?.known, { state: 'known' });
        emit(peers?.answering, { state: 'answering' });
        emit(silent?.length, { state: 'unreachable' });
      },
    },
    {
      name: 'kube_proxy_peer_unreachable',
      type: 'gauge',
      help: '1 for each living node whose pod network has been silent for the grace period. At most 6 are tracked.',
      labels: ['peer'],
      collect({ snapshot }, emit) {
        for (const peer of new Set(factsOf(snapshot.probes)?.silent.map((each) => each.peer)))
          emit(1, { peer: printable(peer, 253) });
      },
    },
  ],
};
