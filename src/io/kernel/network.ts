import type { Network } from '../../model/network.ts';
import { readAddresses, readLinks } from './interfaces.ts';
import { readBridgeTable, readNeighbours } from './neighbours.ts';
import { readRoutes } from './routes.ts';

export async function readNetwork(signal: AbortSignal): Promise<Network> {
  const links = await readLinks(signal);
  const hasBridge = links.some(({ kind }) => kind === 'bridge' || kind === 'vxlan');
  return {
    links,
    addresses: await readAddresses(signal),
    ...(await readRoutes(signal)),
    // They show a bridge's pods and a tunnel's far ends, and nothing else needs them.
    neighbours: hasBridge
      ? (await readNeighbours(signal)).filter(({ hardware, state }) => hardware && state !== 'noarp')
      : [],
    bridgeTable: hasBridge ? await readBridgeTable(signal) : [],
  };
}
