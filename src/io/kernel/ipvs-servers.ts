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

/** Only netlink tells for how long a virtual server keeps a client's real server, which is 0 if it does not. */
export type OnServer = (server: VirtualServer, persistentSeconds?: number) => void;

/** Virtual and real servers together. */
export const MAX_IPVS_SERVERS = 2_000_000;
