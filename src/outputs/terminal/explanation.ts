import { styleText } from 'node:util';
import { joinHostPort } from '../../lib/ip.ts';
import { printable } from '../../lib/text.ts';
import type {
  ExplainedEndpoint,
  ExplainedFrontend,
  ExplainedTrace,
  Explanation,
  PathVerdict,
} from '../../model/explanation.ts';

const COLOURS = { delivered: 'green', blocked: 'red', depends: 'yellow' } as const;
const MOST_ENDPOINTS = 20;
const WHERE_WIDTH = 18;

const addressOf = ({ address, port, protocol }: ExplainedFrontend): string =>
  `${joinHostPort(address, port)}/${protocol.toLowerCase()}`;

export function traceTitle({ frontend, origin }: ExplainedTrace, several: boolean): string {
  const { service, kind, port } = frontend;
  const from = origin.kind === 'node' ? 'the node' : `${origin.kind} ${origin.address}`.trim();
  if (!service) return `${addressOf(frontend)}, from ${from}`;
  const at =
    kind === 'NodePort' ? `NodePort ${port}` : kind === 'ClusterIP' && !several ? `port ${port}` : addressOf(frontend);
  return `${service}, ${at}, from ${from}`;
}

/** The steps, the reason and the fix. */
export function traceLines({ steps, reason, fix }: ExplainedTrace): string[] {
  const width = Math.max(WHERE_WIDTH, ...steps.map(({ where }) => where.length));
  const lines = [
    ...steps.map(({ where, what }) => `  ${where.padEnd(width)}  ${what}`),
    reason,
    ...(fix ? [`Fix: ${fix}`] : []),
  ];
  return lines.map((line) => printable(line));
}

function seenOf({ connections: { answered, unanswered } = { answered: 0, unanswered: 0 } }: ExplainedEndpoint): string {
  return answered + unanswered > 0 ? `, answered ${answered} of ${answered + unanswered} recent connections` : '';
}

/** For a terminal. An explanation may come from another process, so its text is made printable again. */
export function formatExplanation(explanation: Explanation, colour: boolean): string {
  const { node, target, status, frontends, endpoints, notes, traces } = explanation;
  const headline = (title: string, verdict: PathVerdict): string => {
    const word = verdict.toUpperCase();
    return `${printable(title)}: ${colour ? styleText(COLOURS[verdict], word) : word} on ${printable(node)}`;
  };
  const noteLines = notes.map((note) => printable(note));
  if (traces.length === 0) return `${[headline(target, status), ...noteLines].join('\n')}\n`;

  const list = (title: string, items: string[]): string[] =>
    (items.length > 0 ? items : ['none']).map((item, at) => printable(`${(at === 0 ? title : '').padEnd(11)}${item}`));
  // Those that are not ready are what the reader is looking for.
  const listed = endpoints
    .toSorted((a, b) => Number(a.state === 'ready') - Number(b.state === 'ready'))
    .slice(0, MOST_ENDPOINTS);
  const more = endpoints.length - listed.length;
  const clusterIps = frontends.filter(({ kind }) => kind === 'ClusterIP');

  function block(trace: ExplainedTrace): string[] {
    const { frontend, verdict } = trace;
    const title = traceTitle(trace, clusterIps.filter(({ port }) => port === frontend.port).length > 1);
    return ['', headline(title, verdict), ...traceLines(trace)];
  }

  const lines = [
    ...list(
      'Frontends',
      frontends.map((each) =>
        [addressOf(each), each.kind, each.portName && `(${each.portName})`].filter(Boolean).join('  '),
      ),
    ),
    ...list('Endpoints', [
      ...listed.map((each) => `${each.address}  ${each.state}${each.local ? ', on this node' : ''}${seenOf(each)}`),
      ...(more > 0 ? [`and ${more} more`] : []),
    ]),
    ...traces.flatMap(block),
    ...(notes.length > 0 ? ['', ...noteLines] : []),
  ];
  return `${lines.join('\n')}\n`;
}
