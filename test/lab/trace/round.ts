// One round: load random rules, ask the tracer, make the same connections for real, and compare.
import { createHash } from 'node:crypto';
import { Random } from '../audit/shapes.ts';
import { hostPort } from '../harness/index.ts';
import type { Change } from './change.ts';
import { describeExplanation, explainPath, type Explanation, socketPath, type TraceVerdict } from './explain-client.ts';
import type { Draw } from './matches.ts';
import type { Outcome } from './probe-agent.ts';
import { randomIptables } from './random-iptables.ts';
import { randomNftables } from './random-nftables.ts';
import { randomPolicyRoutes, randomSysctl } from './random-routing.ts';
import type { Connection } from './services.ts';
import { describeConnection, reachedBackend, type Testbed } from './testbed.ts';
import { ADDRESSES, addressesOf, FAMILIES } from './topology.ts';

/** Well under the second after which TCP sends a packet again. */
const DEADLINE = 200;
const RETRY_DEADLINE = 900;

export interface RoundResult {
  /** Names the node, the seed and the round. */
  title: string;
  rules: string;
  /** It had random or rate-limited matches. */
  chancy: boolean;
  verdicts: TraceVerdict[];
  /** Wrong verdicts, and whatever kept the round from being played. */
  failures: string[];
  undecided: string[];
}

function plan(testbed: Testbed, title: string, round: number) {
  const random = new Random(createHash('sha256').update(title).digest().readUInt32BE());
  const family = FAMILIES[round % 2]!;
  const sample = (count: number, wanted: (connection: Connection) => boolean) =>
    random.some(testbed.connections.filter(wanted), count);
  const connections = [
    ...sample(12, (each) => each.family === family && each.works),
    ...sample(1, (each) => each.family === family && !each.works),
  ];
  // Only an inet table may touch these.
  const otherFamily = sample(2, (each) => each.family !== family);
  const draw: Draw = { random, family, connections, node: addressesOf(testbed.node), chancy: round % 7 === 0 };

  const owners = testbed.stores.map((store) => () => randomIptables(draw, store, testbed.savedTables));
  if (!testbed.node.kernel.isGuest) {
    owners.push(...['site', 'agent'].map((name) => () => randomNftables(draw, name)));
  }
  const changes: Change[] = random.some(owners, random.pick([1, 1, 2, 2, 3])).map((write) => write());
  if (random.oneIn(3)) changes.push(randomPolicyRoutes(draw));
  if (random.oneIn(3)) changes.push(randomSysctl(draw));
  return { changes, chancy: draw.chancy, connections: [...connections, ...otherFamily] };
}

function pathOf({ address, port, origin, family }: Connection): string {
  return explainPath(hostPort(address, port), origin === 'node' ? 'node' : ADDRESSES[origin][family]);
}

function contradicts(verdict: TraceVerdict, connection: Connection, outcomes: Outcome[]): boolean {
  const reached = outcomes.map((outcome) => reachedBackend(connection, outcome));
  return verdict !== 'depends' && reached.includes(verdict === 'blocked');
}

async function compare(testbed: Testbed, connections: Connection[], result: RoundResult): Promise<void> {
  const answers = await testbed.probe('get', { socketPath: socketPath(testbed.node), paths: connections.map(pathOf) });
  const firstOutcomes = await testbed.connect(connections, DEADLINE);

  const cases = connections.flatMap((connection, index) => {
    const { status, body } = answers[index]!;
    if (status === 200) {
      return { connection, explanation: JSON.parse(body) as Explanation, outcomes: firstOutcomes[index]! };
    }
    result.failures.push(`${pathOf(connection)} answered ${status}: ${body.slice(0, 500)}`);
    return [];
  });
  const isWrong = ({ connection, explanation, outcomes }: (typeof cases)[number]) =>
    contradicts(explanation.status, connection, outcomes);

  // The machine may have been busy.
  const doubtful = cases.filter((each) => each.explanation.status === 'delivered' && isWrong(each));
  const retried = await testbed.connect(
    doubtful.map(({ connection }) => connection),
    RETRY_DEADLINE,
  );
  for (const [index, each] of doubtful.entries()) each.outcomes = retried[index]!;

  for (const each of cases) {
    const { connection, explanation, outcomes } = each;
    const text = `Really, ${describeConnection(connection, outcomes)}\n${describeExplanation(explanation)}`;
    result.verdicts.push(explanation.status);
    if (isWrong(each) || explanation.traces.length === 0) result.failures.push(text);
    else if (explanation.status === 'depends') result.undecided.push(text);
  }
}

/** A round's rules depend only on the node, the seed and the round's number, which starts at 1. */
export async function playRound(testbed: Testbed, seed: number, round: number): Promise<RoundResult> {
  const { node } = testbed;
  const title = `${node.name}, seed ${seed}, round ${round}`;
  const { changes, chancy, connections } = plan(testbed, title, round);
  const rules = changes.map(({ apply }) => apply).join('\n');
  const result: RoundResult = { title, rules, chancy, verdicts: [], failures: [], undecided: [] };
  const record = (error: unknown) => void result.failures.push(String(error));
  const run = async (what: string, shell: string[]) => {
    const { code, stderr } = await node.tryRun(shell);
    if (code !== 0) throw new Error(`Could not ${what} the rules: ${stderr}`);
  };

  await run('load', ['sh', '-ec', `${rules}\nconntrack -F`])
    .then(() => compare(testbed, connections, result))
    .catch(record);
  const undo = changes.map((change) => `{ ${change.undo}\n} || status=1`);
  await run('remove', ['sh', '-c', ['status=0', ...undo, 'exit $status'].join('\n')]).catch(record);
  return result;
}

export function describeRound({ title, rules }: RoundResult, entries: string[]): string {
  return [`=== ${title}`, rules, ...entries].join('\n\n');
}
