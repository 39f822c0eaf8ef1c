// Listens and connects in many network namespaces from one process, since a guest takes seconds to start Node.
// Its link to the test stays in the namespace where it started, so no rule on a node can cut it.
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import { connect, createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import koffi from 'koffi';

export interface Attempt {
  namespace: string;
  address: string;
  port: number;
}

/** The listener that a connection reached, or why it reached none. */
export type Outcome = { address: string; port: number } | { error: string };

export type ProbeCommands = typeof commands;

const CLONE_NEWNET = 0x4000_0000;
const HOME = '/proc/self/ns/net';
const setns = koffi.load('libc.so.6').func('int setns(int fd, int type)');
const descriptors = new Map([[HOME, openSync(HOME, 'r')]]);

function enter(path: string): void {
  if (!descriptors.has(path)) descriptors.set(path, openSync(path, 'r'));
  if (setns(descriptors.get(path), CLONE_NEWNET) !== 0) throw new Error(`Cannot enter ${path}: errno ${koffi.errno()}`);
}

/** A socket stays in the namespace where it was made. Node makes it either at once or on the next tick. */
function inNamespace<T>(namespace: string, open: () => T): T {
  const path = `/run/netns/${namespace}`;
  enter(path);
  process.nextTick(enter, path);
  try {
    return open();
  } finally {
    enter(HOME);
    process.nextTick(enter, HOME);
  }
}

const awaited = new Map<string, (outcome: Outcome) => void>();
const accepted = new Set<Socket>();
let attemptsMade = 0;

/** A client names itself in its first data, which goes the way of its ACK. So only the handshake's paths count. */
function accept(socket: Socket): void {
  const reached = { address: socket.localAddress?.replace('::ffff:', '') ?? '', port: socket.localPort ?? 0 };
  accepted.add(socket);
  socket.on('error', () => {}).on('close', () => accepted.delete(socket));
  socket.once('data', (id) => awaited.get(String(id))?.(reached));
}

/** A reset leaves nothing behind that would send packets into the next round. */
function abort(socket: Socket): void {
  if (socket.connecting || socket.destroyed) socket.destroy();
  else socket.resetAndDestroy();
}

async function attempt({ namespace, address, port }: Attempt, deadline: Promise<void>): Promise<Outcome> {
  const id = String(attemptsMade++);
  const socket = inNamespace(namespace, () => connect(port, address));
  const outcome = await new Promise<Outcome>((resolve) => {
    awaited.set(id, resolve);
    socket.on('connect', () => socket.write(id));
    socket.on('error', (error: NodeJS.ErrnoException) => resolve({ error: error.code ?? error.message }));
    void deadline.then(() => resolve({ error: socket.connecting ? 'no SYN-ACK' : 'the ACK did not arrive' }));
  });
  awaited.delete(id);
  abort(socket);
  return outcome;
}

/** Counts in short steps, so that time in which this process could not run is not held against a connection. */
async function patience(milliseconds: number): Promise<void> {
  for (let left = milliseconds; left > 0; left -= 25) await new Promise((resolve) => setTimeout(resolve, 25));
}

const commands = {
  async listen(listeners: { namespace: string; port: number }[]): Promise<void> {
    for (const { namespace, port } of listeners) {
      await once(
        inNamespace(namespace, () => createServer({ allowHalfOpen: true }, accept).listen(port)),
        'listening',
      );
    }
  },

  /** Makes all the connections at once. The outcomes are grouped as the attempts are. */
  async connect({ groups, milliseconds }: { groups: Attempt[][]; milliseconds: number }): Promise<Outcome[][]> {
    const deadline = patience(milliseconds);
    const outcomes = await Promise.all(groups.map((group) => Promise.all(group.map((one) => attempt(one, deadline)))));
    accepted.forEach(abort);
    return outcomes;
  },

  async get({ socketPath, paths }: { socketPath: string; paths: string[] }) {
    const answers: { status: number; body: string }[] = [];
    for (const path of paths) {
      try {
        const response = await new Promise<IncomingMessage>((resolve, reject) => {
          get({ socketPath, path, signal: AbortSignal.timeout(30_000) }, resolve).on('error', reject);
        });
        answers.push({ status: response.statusCode ?? 0, body: await text(response) });
      } catch (error) {
        answers.push({ status: 0, body: String(error) });
      }
    }
    return answers;
  },
};

const control = connect({ host: process.argv[2], port: Number(process.argv[3]), noDelay: true });
for await (const line of createInterface({ input: control })) {
  const { command, argument } = JSON.parse(line) as { command: keyof ProbeCommands; argument: never };
  control.write(`${JSON.stringify({ result: await commands[command](argument) })}\n`);
}
process.exit();
