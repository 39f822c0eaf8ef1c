import { once } from 'node:events';
import { chmodSync, lstatSync, unlinkSync } from 'node:fs';
import { type AddressInfo, connect, type Server } from 'node:net';
import { dirname } from 'node:path';
import { joinHostPort } from '../../../lib/ip.ts';
import { errorCode, messageOf } from '../../../lib/text.ts';

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'it is already in use',
  EADDRNOTAVAIL: 'this host has no such address',
  EAFNOSUPPORT: 'this host has no IPv6',
  EACCES: 'permission denied',
  EROFS: 'the file system is read-only',
  ENOTFOUND: 'no such host',
  EAI_AGAIN: 'the host name could not be looked up',
};

/** A longer path is silently cut short. Linux allows 107 bytes, macOS 103. */
const LONGEST_SOCKET_PATH = 103;

function causeOf(error: unknown): string {
  return CAUSES[errorCode(error) ?? ''] ?? messageOf(error);
}

/** Returns the address that was bound. With no host, Node takes both families, or IPv4 where there is no IPv6. */
export async function bindPort(server: Server, host: string, port: number): Promise<string> {
  try {
    await once(server.listen({ port, host: host || undefined }), 'listening');
  } catch (error) {
    throw new Error(`cannot listen on ${joinHostPort(host, port)}: ${causeOf(error)} (see --web.listen-address)`);
  }
  const bound = server.address() as AddressInfo;
  return joinHostPort(bound.address, bound.port);
}

/** A killed process leaves its socket behind, and a pod's volume outlives its container. */
async function removeIfAbandoned(path: string): Promise<void> {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (!existing) return;
  if (!existing.isSocket()) throw new Error('it exists and is not a socket');
  const probe = connect(path);
  try {
    await once(probe, 'connect');
  } catch (error) {
    if (errorCode(error) === 'ECONNREFUSED') unlinkSync(path);
  } finally {
    probe.destroy();
  }
}

export async function bindSocket(server: Server, path: string): Promise<void> {
  try {
    if (Buffer.byteLength(path) > LONGEST_SOCKET_PATH) {
      throw new Error(`the path is longer than ${LONGEST_SOCKET_PATH} bytes`);
    }
    // libuv reports a missing folder as a denial.
    if (!lstatSync(dirname(path), { throwIfNoEntry: false })) throw new Error('its folder does not exist');
    await removeIfAbandoned(path);
    await once(server.listen({ path }), 'listening');
    // It asks for no password, so it is for this user alone.
    chmodSync(path, 0o600);
  } catch (error) {
    throw new Error(`cannot listen on ${path}: ${causeOf(error)} (see --web.socket)`);
  }
}
