// iptables' target extensions, as the structs of include/uapi/linux/netfilter/xt_*.h and nf_nat.h.
import { le32 } from '../bytes.ts';
import type { Action, Operand, Translation } from '../rule.ts';
import { constant, field, masked } from './matches.ts';
import type { Extension } from './xt-matches.ts';

const HARMLESS = new Set(
  `AUDIT CHECKSUM CLASSIFY CONNSECMARK DSCP ECN HL IDLETIMER LED LOG NFLOG RATEEST SECMARK SET TCPMSS TCPOPTSTRIP TEE
  TOS TRACE TTL ULOG`.split(/\s+/),
);

export const NAT_FLAG = { addresses: 1, ports: 2, random: 4 | 16, shifted: 32, netmap: 64 };

function translation(kind: Translation['kind'], { revision, info, addressLength }: Extension): Action | undefined {
  if (revision > 2) return undefined;
  // For IPv4, revision 0 is struct nf_nat_ipv4_multi_range_compat. All others begin as struct nf_nat_range.
  const compat = revision === 0 && addressLength === 4;
  const flags = info.u32(compat ? 4 : 0);
  const address = info.bytes(compat ? 8 : 4, addressLength);
  const portsAt = compat ? 16 : 36;
  if (flags & NAT_FLAG.shifted || address !== info.bytes(compat ? 12 : 20, addressLength)) return undefined;
  const [port, lastPort] = [info.bytes(portsAt, 2), info.bytes(portsAt + 2, 2)];
  const hasPorts = (flags & NAT_FLAG.ports) !== 0;
  return {
    kind,
    address: flags & NAT_FLAG.addresses ? constant(address) : undefined,
    port: hasPorts ? constant(port) : undefined,
    lastPort: hasPorts && lastPort !== port ? constant(lastPort) : undefined,
    randomPort: (flags & NAT_FLAG.random) !== 0,
  };
}

function connmark({ revision, info }: Extension): Action | undefined {
  if (revision !== 1 && revision !== 2) return undefined;
  if (revision === 2 && info.u8(13) !== 0) return undefined;
  const [mode, ctMask, mask] = [info.u8(revision === 1 ? 12 : 14), info.u32(4), info.u32(8)];
  const part = (name: 'mark' | 'ct mark', bits: number): Operand => masked(field(name), le32(bits));
  if (mode === 0)
    return { kind: 'set', field: 'ct mark', value: masked(field('ct mark'), le32(~ctMask), info.bytes(0, 4)) };
  return mode === 1
    ? { kind: 'set', field: 'ct mark', value: { kind: 'xor', of: part('ct mark', ~ctMask), other: part('mark', mask) } }
    : { kind: 'set', field: 'mark', value: { kind: 'xor', of: part('mark', ~mask), other: part('ct mark', ctMask) } };
}

function decodeKnown(extension: Extension): Action | undefined {
  const { name, revision, info } = extension;
  switch (name) {
    case 'DNAT':
      return translation('dnat', extension);
    case 'SNAT':
      return translation('snat', extension);
    case 'MASQUERADE':
      return translation('masquerade', extension);
    case 'REDIRECT':
      return translation('redirect', extension);
    case 'REJECT':
      return { kind: 'reject' };
    case 'NOTRACK':
      return { kind: 'notrack' };
    case 'NFQUEUE':
      return { kind: 'queue' };
    case 'CONNMARK':
      return connmark(extension);
    case 'MARK':
      if (revision !== 2) return undefined;
      return { kind: 'set', field: 'mark', value: masked(field('mark'), le32(~info.u32(4)), info.bytes(0, 4)) };
    case 'CT':
      if (revision > 2) return undefined;
      if (info.u16(0) & 3) return { kind: 'notrack' };
      // In a zone of its own, a packet may not find its connection.
      return info.u16(0) === 0 && info.u16(2) === 0 ? { kind: 'harmless', name } : undefined;
    default:
      return HARMLESS.has(name) ? { kind: 'harmless', name } : undefined;
  }
}

export function decodeXtTarget(extension: Extension): Action {
  return decodeKnown(extension) ?? { kind: 'opaque', name: `-j ${extension.name}` };
}
