import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'esbuild';
import { LAB_ADDRESS, type LabNode, listen, nodeBinary } from '../harness/index.ts';
import type { ProbeCommands } from './probe-agent.ts';

/** Runs a command of probe-agent.ts. It takes one at a time. */
export type Probe = <Name extends keyof ProbeCommands>(
  command: Name,
  argument: Parameters<ProbeCommands[Name]>[0],
) => Promise<Awaited<ReturnType<ProbeCommands[Name]>>>;

/** Starts the agent on the node's kernel, outside the node's namespace. */
export async function startProbe(node: LabNode): Promise<Probe> {
  const outfile = join(node.folder, 'probe-agent.mjs');
  const entryPoints = [join(import.meta.dirname, 'probe-agent.ts')];
  await build({ entryPoints, outfile, format: 'esm', platform: 'node' });

  const sockets: Socket[] = [];
  const server = createServer({ noDelay: true }, (socket) => sockets.push(socket));
  const port = await listen(server, LAB_ADDRESS);
  const agent = node.kernel.spawn(`${node.name}-probe`, [nodeBinary(), outfile, LAB_ADDRESS, String(port)]);
  const socket = await agent.waitFor(`the probe of ${node.name}`, () => sockets[0]).finally(() => server.close());
  const lines = createInterface({ input: socket.on('error', () => {}) }).on('error', () => {});
  const answers = lines[Symbol.asyncIterator]();

  return async (command, argument) => {
    socket.write(`${JSON.stringify({ command, argument })}\n`);
    const answer = await answers.next();
    if (answer.done) throw new Error(`The probe of ${node.name} has ended.\n${agent.logTail()}`);
    return JSON.parse(answer.value).result;
  };
}
