// Asks a running exporter for a trace. The published shape is declared here, so that a change to it fails a test.
import { hostPort, type LabNode } from '../harness/index.ts';

export type TraceVerdict = 'delivered' | 'blocked' | 'depends';

export interface Trace {
  frontend: { protocol: string; address: string; port: number };
  origin: { kind: 'node' | 'pod' | 'outside'; address: string };
  verdict: TraceVerdict;
  reason: string;
  fix?: string;
  backends: string[];
  steps: { where: string; what: string }[];
  undecidable: string[];
}

export interface Explanation {
  node: string;
  target: string;
  status: TraceVerdict;
  traces: Trace[];
}

/** Nodes share /run, which is also the only place where a guest can write. */
export const socketPath = (node: LabNode): string => `/run/exporter-${node.name}.sock`;

/** What an exporter must be started with for explain() to reach it. */
export const socketArgs = (node: LabNode): string[] => [`--web.socket=${socketPath(node)}`];

export function explainPath(target: string, from?: string): string {
  return `/api/v1/explain?${new URLSearchParams({ target, ...(from && { from }) }).toString()}`;
}

/** `from` is `node`, `outside` or an address. Without it, every kind of origin is traced. */
export async function explain(node: LabNode, target: string, from?: string): Promise<Explanation> {
  const url = `http://localhost${explainPath(target, from)}`;
  const output = await node.run(['curl', '-sSg', '-m30', '-w', '%{http_code}', '--unix-socket', socketPath(node), url]);
  const [body, status] = [output.slice(0, -3), output.slice(-3)];
  if (status !== '200') throw new Error(`${url} on ${node.name} answered ${status}: ${body.slice(0, 500)}`);
  return JSON.parse(body) as Explanation;
}

export function describeTrace({ frontend, origin, verdict, reason, fix, backends, steps, undecidable }: Trace): string {
  const target = `${hostPort(frontend.address, frontend.port)}/${frontend.protocol}`;
  return [
    `${target} from ${origin.kind} ${origin.address} is ${verdict}: ${reason}`,
    ...steps.map(({ where, what }) => `  ${where.padEnd(24)} ${what}`),
    `  Backends: ${backends.join(', ') || 'none'}`,
    ...undecidable.map((match) => `  Undecidable: ${match}`),
    ...(fix ? [`  Fix: ${fix}`] : []),
  ].join('\n');
}

export function describeExplanation({ node, target, status, traces }: Explanation): string {
  return [`${target} on ${node} is ${status}.`, ...traces.map(describeTrace)].join('\n');
}
