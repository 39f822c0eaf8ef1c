import type { Network } from '../../model/network.ts';
import { readAddresses, readLinks } from './interfaces.ts';
import { readBridgeTable, readNeighbours } from './neighbours.ts';
import { readRoutes } from './routes.ts';

export async function readNetwork(signal: AbortSignal): Promise<Network> {
  const links = await readLinks(signal);
  const hasBridge = links.some(({ kind }) => kind === 'bridge');
  return {
    links,
    addresses: await readAddresses(signal),
    ...(await readRoutes(signal)),
    // Only a bridge needs them to show where its pods are.
    neighbours: hasBridge
      ? (await readNeighbours(signal)).filter(({ hardware, state }) => hardware && state !== 'noarp')
      : [],
    bridgeTable: hasBridge ? await readBridgeTable(signal) : [],
  };
}
