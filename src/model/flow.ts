import type { Family } from '../lib/ip.ts';
import type { Protocol } from '../lib/protocol.ts';

/** One entry of the conntrack table. */
export interface Flow {
  family: Family;
  protocol: Protocol;
  /** The same for as long as the entry lives. */
  id: number;
  /** What is left of it. Each packet winds it up again. The kernel does not give it for an offloaded flow. */
  timeoutSeconds?: number;
  /** Absent in TCP's other states. */
  tcpState?: 'SYN_SENT' | 'ESTABLISHED' | 'TIME_WAIT' | 'CLOSE';
  /** The answers come from elsewhere than the destination. IPVS does that without setting the kernel's NAT bit. */
  translated: boolean;
  replied: boolean;
  /** For TCP, the client has answered the reply, so that reached it. */
  assured: boolean;
  source: string;
  sourcePort: number;
  destination: string;
  destinationPort: number;
  /** The backend, for a translated flow. */
  replySource: string;
  replySourcePort: number;
  /** The source address that the backend sees, after any masquerading. */
  replyDestination: string;
}
