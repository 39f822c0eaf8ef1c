import { MINUTE } from '../../lib/duration.ts';
import type { Credentials } from './credentials.ts';

export interface Server {
  readonly url: URL;
  /** Its certificate must be valid for one of these. Absent: for what the kubeconfig says. */
  readonly names?: readonly string[];
}

const IN_CLUSTER_NAME = 'kubernetes.default.svc';
const AVOID_FOR_MS = 5 * MINUTE;

const bareHost = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

function parseServer(text: string): URL | undefined {
  const url = text.includes('://') ? text : `https://${text}`;
  return URL.canParse(url) ? new URL(url) : undefined;
}

/** Chooses the API server's address. In a pod the ClusterIP comes last, since it depends on what is being audited. */
export class Servers {
  private readonly failedAt = new Map<string, number>();

  constructor(
    private readonly credentials: Credentials,
    private readonly given: string | undefined,
    /** `host:port` of each address that was learned, the most direct first. */
    private readonly learned: () => readonly string[],
  ) {}

  private candidates(): [Server, ...Server[]] {
    const configured = this.credentials.server();
    const names = [IN_CLUSTER_NAME, bareHost(configured)];
    if (this.given) {
      const url = parseServer(this.given);
      if (url?.protocol !== 'https:') {
        throw new Error(`--kubernetes.api-server must be host:port or an https URL, not ${this.given}`);
      }
      return [{ url, names: [bareHost(url), ...names] }];
    }
    const servers: [Server, ...Server[]] = [{ url: configured }];
    if (this.credentials.kubeconfig !== undefined) return servers;
    // Nothing vouches for a learned address, and the cluster's CA may sign kubelets' certificates too.
    // So a certificate for that address is not enough: it must be for the API server's own name.
    for (const url of this.learned().map(parseServer).toReversed()) {
      if (url?.protocol === 'https:' && url.host !== configured.host) servers.unshift({ url, names });
    }
    return servers;
  }

  /** The first that has not failed lately, or else the one that failed longest ago. */
  pick(): Server {
    for (const [host, at] of this.failedAt) if (performance.now() - at > AVOID_FOR_MS) this.failedAt.delete(host);
    const failedAt = ({ url }: Server): number => this.failedAt.get(url.host) ?? -Infinity;
    return this.candidates().reduce((best, server) => (failedAt(server) < failedAt(best) ? server : best));
  }

  failed({ url }: Server): void {
    this.failedAt.set(url.host, performance.now());
  }
}
