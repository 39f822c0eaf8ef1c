import { isIPv4, isIPv6 } from 'node:net';

/** Spelled as Kubernetes spells it, in the API and in kube-proxy's `ip_family` label. */
export type Family = 'IPv4' | 'IPv6';
export const FAMILIES: readonly Family[] = ['IPv4', 'IPv6'];

export function familyOf(address: string): Family | undefined {
  if (isIPv4(address)) return 'IPv4';
  return isIPv6(address) ? 'IPv6' : undefined;
}

/** One spelling an address, so that addresses from different sources compare as strings. */
export function canonicalIp(address: string): string | undefined {
  if (isIPv4(address)) return address;
  if (!isIPv6(address) || address.includes('%')) return undefined;
  return new URL(`http://[${address}]`).hostname.slice(1, -1);
}

/** The canonical spelling of 4 or 16 bytes in network order. */
export function ipFromBytes(bytes: Buffer, start = 0, length = bytes.length - start): string {
  if ((length !== 4 && length !== 16) || start + length > bytes.length) {
    throw new RangeError(`an address of ${length} bytes is neither IPv4 nor IPv6, or is cut short`);
  }
  if (length === 4) return `${bytes[start]}.${bytes[start + 1]}.${bytes[start + 2]}.${bytes[start + 3]}`;
  const groups = Array.from({ length: 8 }, (_, group) => bytes.readUInt16BE(start + group * 2).toString(16));
  return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
}

export const isLoopback = (address: string): boolean => address.startsWith('127.') || address === '::1';

export function joinHostPort(host: string, port: number): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Splits `host:port`, `[v6]:port` or `:port`. */
export function splitHostPort(text: string): { host: string; port: number } | undefined {
  const match = /^(?:\[([^\]]+)\]|([^:[\]/\s]*)):(\d{1,5})$/.exec(text);
  const port = Number(match?.[3]);
  return match && port <= 65535 ? { host: match[1] ?? match[2] ?? '', port } : undefined;
}

export function isUnspecified(host: string): boolean {
  return host === '' || host === '0.0.0.0' || canonicalIp(host) === '::';
}

/** The address of a backend that is written with its port. */
export const hostOf = (backend: string): string => splitHostPort(backend)?.host ?? '';

/** For text that is known to be an address. */
export const familyIn = (address: string): Family => familyOf(address) ?? 'IPv4';
