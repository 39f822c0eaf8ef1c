import type { Family } from '../../lib/ip.ts';
import type { Protocol } from '../../lib/protocol.ts';

export interface RealServer {
  address: string;
  port: number;
  weight: number;
  activeConnections: number;
  inactiveConnections: number;
}

export interface VirtualServer {
  family: Family;
  /** Absent for one that goes by firewall mark or another protocol, which kube-proxy never makes. */
  frontend?: { protocol: Protocol; address: string; port: number };
  realServers: RealServer[];
}

export type OnServer = (server: VirtualServer) => void;

/** Virtual and real servers together. */
export const MAX_IPVS_SERVERS = 2_000_000;
