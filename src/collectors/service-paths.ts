import { listSome } from '../lib/text.ts';
import { blockagesOf, PATH_ORIGINS } from '../model/path-facts.ts';
import { factsOf } from '../model/reading.ts';
import { metric } from '../model/metric.ts';
import type { Collector } from './collector.ts';

const MOST_BLOCKAGES = 3;

export const servicePathsCollector: Collector<'service_paths'> = {
  name: 'service_paths',
  reads: "every owner's rules, routes and links, to trace connections to a sample of the Services",
  capabilities: ['NET_ADMIN'],
  // Whoever turns that off does not want the rules read, or runs without the capability.
  needs: ['rules'],
  async open(options, sources) {
    const { PathWitness } = await import('../witnesses/paths/witness.ts');
    return new PathWitness(options, sources);
  },
  metrics: [
    metric(
      'kube_proxy_service_paths',
      ['origin', 'verdict'],
      'The paths in the last sample of traces, by origin (node, pod, outside, hairpin) and verdict (delivered, blocked, depends). Those that are blocked on purpose count too.',
      ({ snapshot }, emit) => {
        for (const origin of PATH_ORIGINS) {
          const counts = factsOf(snapshot.service_paths)?.traces[origin] ?? {};
          for (const [verdict, count] of Object.entries<number>(counts)) emit(count, { verdict, origin });
        }
      },
    ),
    metric(
      'kube_proxy_service_path_blocked_services',
      ['origin', 'services', 'obstacle'],
      `How many of the sampled Services each of the ${MOST_BLOCKAGES} worst obstacles cuts off from one origin, with their names.`,
      ({ snapshot }, emit) => {
        const blockages = blockagesOf(factsOf(snapshot.service_paths)?.blocked ?? []);
        for (const { first, services } of blockages.slice(0, MOST_BLOCKAGES)) {
          emit(services.length, { origin: first.origin, services: listSome(services), obstacle: first.obstacle });
        }
      },
    ),
  ],
};
