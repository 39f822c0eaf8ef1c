// What the nodes' explanations say besides their traces, in a few lines however many nodes there are.
import type { ExplainedNode, FailingBackend } from '../../fleet/explain.ts';
import { gist, groupBy } from '../../fleet/groups.ts';
import { listSome } from '../../lib/text.ts';
import { describeFailedConnections, UNANSWERED_ADVICE } from '../../model/failed-connections.ts';
import type { Section } from './cluster-summary.ts';

const MOST_BACKENDS = 5;
const OUTCOMES = {
  unanswered: { title: 'with connections that got no answer', fix: UNANSWERED_ADVICE },
  refused: {
    title: 'with connections that were refused',
    fix: 'Check that the application listens on that port, and that no firewall on the way resets them.',
  },
};

export function failureSections(all: readonly FailingBackend[]): Section[] {
  return groupBy(all, ({ outcome }) => outcome).map((backends) => {
    const { title, fix } = OUTCOMES[backends[0].outcome];
    const more = backends.length - MOST_BACKENDS;
    const lines = [
      ...backends
        .slice(0, MOST_BACKENDS)
        .map(({ backend, count, nodes }) => `- ${count} to ${backend}, from ${listSome(nodes)}`),
      ...(more > 0 ? [`- and ${more} more, which --output=json lists`] : []),
      `Fix: ${fix}`,
    ];
    return { tag: 'warning', title, nodes: [...new Set(backends.flatMap(({ nodes }) => nodes))], lines };
  });
}

/** The other notes. An exporter of 0.2.0 tells of failed connections only in these. */
export function noteSections(answers: readonly ExplainedNode[]): Section[] {
  const notes = answers.flatMap(({ node, explanation }) => {
    // The notes of a node without traces are its verdict, which has a group of its own.
    if (explanation.traces.length === 0) return [];
    const shown = describeFailedConnections(explanation.failedConnections ?? []);
    return explanation.notes.filter((note) => !shown.includes(note)).map((note) => ({ node, note }));
  });
  return groupBy(notes, (each) => gist(each.note, each)).map((group) => ({
    tag: 'info',
    title: 'with a note',
    nodes: [...new Set(group.map(({ node }) => node))],
    lines: [`On ${group[0].node}: ${group[0].note}`],
  }));
}
