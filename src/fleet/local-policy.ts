// A Local traffic policy has every node without an endpoint drop connections. Only the whole cluster shows if that is well.
import { familyOf } from '../lib/ip.ts';
import type { ExplainedTrace, PathVerdict } from '../model/explanation.ts';

export type ClusterVerdict = PathVerdict | 'no_local_endpoint';

/** The same on every node for one way into a Service. The external policy binds only clients outside. */
function entranceOf({ frontend: { kind, protocol, address, port }, origin }: ExplainedTrace): string {
  const where = kind === 'NodePort' ? familyOf(address) : address;
  return [protocol, where, port, kind !== 'ClusterIP' && origin.kind === 'outside'].join(' ');
}

/** Judges a trace in the light of every node's. Unless `allAnswered`, the node that delivers may be a silent one. */
export function verdictsAmong(
  all: readonly ExplainedTrace[],
  allAnswered: boolean,
): (trace: ExplainedTrace) => ClusterVerdict {
  const entrances = (wanted: PathVerdict): Set<string> =>
    new Set(all.filter(({ verdict }) => verdict === wanted).map(entranceOf));
  const [delivered, undecided] = [entrances('delivered'), entrances('depends')];
  return (trace) => {
    if (trace.verdict !== 'blocked' || trace.intended !== 'no_local_endpoint') return trace.verdict;
    const entrance = entranceOf(trace);
    if (delivered.has(entrance)) return 'no_local_endpoint';
    return allAnswered && !undecided.has(entrance) ? 'blocked' : 'depends';
  };
}
