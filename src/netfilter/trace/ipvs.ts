// What IPVS does to the packets of a connection to one of its virtual servers.
import type { Kernel } from '../kernel.ts';
import { endpointText, trackedBy, tupleOf } from '../packet.ts';
import { after, type Branch, doubt, moveOn, note } from './branch.ts';
import type { Run } from './run.ts';

/** Where IPVS takes requests and replies on each hook. */
export const IPVS_PRIORITY = {
  input: { reply: 98, request: 99 },
  output: { reply: -99, request: -98 },
  forward: { reply: 100 },
};

function toRealServer(run: Run<Kernel>, branch: Branch, balanced: NonNullable<Branch['packet']['balanced']>): Branch {
  const { packet } = branch;
  const backend = { destination: balanced.address, destinationPort: balanced.port };
  const changes = { ...backend, balanced, ipvs: true };
  if (run.kernel.sysctl('net/ipv4/vs/conntrack') === 0) {
    return moveOn(branch, { ...changes, state: 'untracked', connection: undefined });
  }
  // Conntrack takes it for a new connection on its way out, and may give it another port.
  if (packet.state === 'invalid')
    return doubt(branch, 'ipvs', 'a connection whose reply conntrack did not see', 'undecided');
  const entry = trackedBy(packet);
  if (!entry || packet.turn !== 'first') return moveOn(branch, changes);
  return moveOn(branch, { ...changes, connection: { ...entry, translated: { ...entry.translated, ...backend } } });
}

/** A branch for each real server that the request may go to. Undefined if IPVS leaves the packet alone. */
export async function balance(run: Run<Kernel>, branch: Branch): Promise<Branch[] | undefined> {
  const { packet } = branch;
  const { destination, destinationPort, balanced } = packet;
  if (packet.ipvs || packet.turn === 'reply') return undefined;
  if (packet.turn === 'next') {
    const known =
      balanced?.frontend.destination === destination && balanced.frontend.destinationPort === destinationPort;
    return known ? [toRealServer(run, branch, balanced)] : undefined;
  }
  if (typeof destination !== 'string' || typeof destinationPort !== 'string') return undefined;
  const server = await run.kernel.virtualServer(packet.protocol, destination, destinationPort);
  if (!server) return undefined;
  if (server.realServers.length === 0) {
    const what = `the virtual server ${endpointText(destination, destinationPort)} has no real server`;
    return [after(branch, { kind: 'kernel', where: 'ipvs', what, packet, obstacle: 'no_real_server' }, 'rejected')];
  }
  run.branches += server.realServers.length;
  return server.realServers.map(({ address, port, masquerades }) =>
    masquerades
      ? note(
          toRealServer(run, branch, { frontend: tupleOf(packet), address, port }),
          'ipvs',
          endpointText(address, port),
        )
      : doubt(branch, 'ipvs', 'direct routing or a tunnel to the real server', 'undecided'),
  );
}

/** Gives a real server's reply the virtual server's address. */
export function unbalance(branch: Branch): Branch {
  const { turn, balanced, source, sourcePort, destination } = branch.packet;
  if (turn !== 'reply' || source !== balanced?.address || sourcePort !== balanced.port) return branch;
  const { frontend } = balanced;
  if (destination !== frontend.source) return branch;
  return moveOn(branch, { source: frontend.destination, sourcePort: frontend.destinationPort, ipvs: true });
}
