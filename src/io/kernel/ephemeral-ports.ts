import { type KernelPaths, missingFile, parseInteger, readSmallFile } from './procfs.ts';

const RANGE = 'sys/net/ipv4/ip_local_port_range';
const RESERVED = 'sys/net/ipv4/ip_local_reserved_ports';

export interface EphemeralPorts {
  readonly range: readonly [number, number];
  /** Whether the kernel may choose this port as a connection's source, in either family. */
  includes(port: number): boolean;
}

/** `10240 65535`, `30000-32767`, or one port alone. */
function parseRange(text: string, origin: string): [number, number] {
  const [first = '', last = first] = text.trim().split(/[\s-]+/);
  return [parseInteger(first, origin), parseInteger(last, origin)];
}

export function readEphemeralPorts(paths: KernelPaths): EphemeralPorts {
  const text = readSmallFile(`${paths.procfs}/${RANGE}`);
  if (text === undefined) throw missingFile(paths, RANGE);
  const range = parseRange(text, RANGE);
  const entries = readSmallFile(`${paths.procfs}/${RESERVED}`)?.trim().split(',').filter(Boolean) ?? [];
  const reserved = entries.map((entry) => parseRange(entry, RESERVED));
  return {
    range,
    includes(port) {
      const holds = ([first, last]: [number, number]): boolean => port >= first && port <= last;
      return holds(range) && !reserved.some(holds);
    },
  };
}
