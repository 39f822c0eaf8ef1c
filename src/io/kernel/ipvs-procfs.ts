// /proc/net/ip_vs, which needs no capability. While another network namespace has virtual servers too, the kernel
// loses its place at each 4 KiB page and leaves servers out, so this is only the fallback for netlink.
import { closeSync, openSync, readSync } from 'node:fs';
import { canonicalIp } from '../../lib/ip.ts';
import { protocolFromName } from '../../lib/protocol.ts';
import { MAX_IPVS_SERVERS, type OnServer, type VirtualServer } from './ipvs-servers.ts';
import { LineSplitter } from './lines.ts';
import { yieldIfBusy } from '../../lib/yield.ts';

const HEADER = ['IP Virtual Server version ', 'Prot LocalAddress:Port', '  -> RemoteAddress:Port'];
const ADDRESS = String.raw`([\dA-F]{8}|\[[\da-f:]{39}\]):([\dA-F]{4})`;
const VIRTUAL_SERVER = new RegExp(String.raw`^(\w+) +${ADDRESS} `);
const REAL_SERVER = new RegExp(String.raw`^  -> ${ADDRESS} +\w+ +(\d{1,10}) +(-?\d{1,10}) +(-?\d{1,10}) *$`);

function addressOf(raw: string): string {
  if (raw.startsWith('[')) {
    const address = canonicalIp(raw.slice(1, -1));
    if (address === undefined) throw new RangeError(`${raw} is not an address`);
    return address;
  }
  const bits = parseInt(raw, 16);
  return `${bits >>> 24}.${(bits >>> 16) & 255}.${(bits >>> 8) & 255}.${bits & 255}`;
}

/** Hands over each virtual server with its real servers. */
export class IpvsParser {
  readonly #lines: LineSplitter;
  #lineCount = 0;
  #server: VirtualServer | undefined;

  constructor(
    private readonly origin: string,
    private readonly onServer: OnServer,
  ) {
    this.#lines = new LineSplitter(origin, (line) => this.#read(line));
  }

  write(chunk: Buffer): void {
    this.#lines.write(chunk);
  }

  end(): void {
    this.#lines.end();
    if (this.#lineCount < HEADER.length) throw new RangeError(`${this.origin} is cut short`);
    if (this.#server) this.onServer(this.#server);
  }

  #read(line: string): void {
    const heading = HEADER[this.#lineCount++];
    if (this.#lineCount > MAX_IPVS_SERVERS) throw new RangeError(`${this.origin} has over ${MAX_IPVS_SERVERS} lines`);
    const understood = heading ? line.startsWith(heading) : this.#readReal(line) || this.#readVirtual(line);
    if (!understood) throw new RangeError(`${this.origin}: line ${this.#lineCount} is not understood`);
  }

  #readReal(line: string): boolean {
    const match = REAL_SERVER.exec(line);
    if (!match || !this.#server) return false;
    this.#server.realServers.push({
      address: addressOf(match[1] ?? ''),
      port: parseInt(match[2] ?? '', 16),
      weight: Number(match[3]),
      // The kernel's counts can dip below zero while a connection changes state.
      activeConnections: Math.max(0, Number(match[4])),
      inactiveConnections: Math.max(0, Number(match[5])),
    });
    return true;
  }

  #readVirtual(line: string): boolean {
    const [, name, raw = '', port = ''] = VIRTUAL_SERVER.exec(line) ?? [];
    if (name === undefined && !line.startsWith('FWM ')) return false;
    if (this.#server) this.onServer(this.#server);
    const protocol = protocolFromName(name ?? '');
    this.#server = {
      family: raw.startsWith('[') ? 'IPv6' : 'IPv4',
      frontend: protocol && { protocol, address: addressOf(raw), port: parseInt(port, 16) },
      realServers: [],
    };
    return true;
  }
}

export async function readIpvsFile(path: string, signal: AbortSignal, onServer: OnServer): Promise<void> {
  const fd = openSync(path, 'r');
  try {
    const parser = new IpvsParser(path, onServer);
    const buffer = Buffer.allocUnsafe(16 * 1024);
    for (let length; (length = readSync(fd, buffer)) > 0;) {
      parser.write(buffer.subarray(0, length));
      await yieldIfBusy(signal);
    }
    parser.end();
  } finally {
    closeSync(fd);
  }
}
