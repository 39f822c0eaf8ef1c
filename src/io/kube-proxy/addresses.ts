import { familyOf, isUnspecified, joinHostPort, splitHostPort } from '../../lib/ip.ts';
import type { NetworkFacts } from '../../model/kernel-facts.ts';
import type { ProxyConfig } from '../../model/kube-proxy-facts.ts';

const METRICS_PORT = 10249;
const HEALTH_PORT = 10256;
const OPENSHIFT = { metricsPort: 29102, healthPort: 10255 };
const LOOPBACKS = ['127.0.0.1', '::1'];
const MOST_NODE_ADDRESSES = 6;

/** Takes `host:port`, a base URL or a full URL, and gives the full URL. */
export function parseEndpoint(text: string, defaultPath: string): URL {
  const full = text.includes('://') ? text : `http://${text.startsWith(':') ? '127.0.0.1' : ''}${text}`;
  if (!URL.canParse(full) || (full !== text && !/:\d+(\/|$)/.test(text)))
    throw new Error('Expected host:port or a URL.');
  const url = new URL(full);
  if (url.protocol !== 'http:') throw new Error('kube-proxy serves plain HTTP: expected http://.');
  if (url.username || url.password) throw new Error('kube-proxy asks for no password: leave it out.');
  if (url.pathname.endsWith('/')) url.pathname += defaultPath;
  return url;
}

/** Where kube-proxy may listen on this node, the likeliest first. */
export function metricsCandidates(nodeIp: string | undefined, network: NetworkFacts | undefined): URL[] {
  const nodeAddresses = network?.uplinks.flatMap(({ addresses }) => addresses.map(({ address }) => address)) ?? [];
  const hosts = new Set([...LOOPBACKS, nodeIp ?? '', ...nodeAddresses.slice(0, MOST_NODE_ADDRESSES)]);
  const at = (port: number) => (host: string) => new URL(`http://${joinHostPort(host, port)}/metrics`);
  return [...[...hosts].filter(familyOf).map(at(METRICS_PORT)), ...LOOPBACKS.map(at(OPENSHIFT.metricsPort))];
}

/** The port of OpenShift's stand-alone kube-proxy. On any other node it may belong to another program. */
export function isOpenShiftPort(metricsUrl: URL): boolean {
  return Number(metricsUrl.port) === OPENSHIFT.metricsPort;
}

/** The health server of the kube-proxy that answered at `metricsUrl`; undefined if it is turned off. */
export function healthUrlFor(metricsUrl: URL, config: ProxyConfig | undefined): URL | undefined {
  if (config?.healthAddress === '') return undefined;
  const usualPort = isOpenShiftPort(metricsUrl) ? OPENSHIFT.healthPort : HEALTH_PORT;
  const { host = '', port = usualPort } = splitHostPort(config?.healthAddress ?? '') ?? {};
  // Go listens on both families when given either wildcard.
  const address = familyOf(host) && !isUnspecified(host) ? joinHostPort(host, port) : `${metricsUrl.hostname}:${port}`;
  return URL.canParse(`http://${address}`) ? new URL(`http://${address}/livez`) : undefined;
}
