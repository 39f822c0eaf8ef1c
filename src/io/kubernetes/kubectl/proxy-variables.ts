import { BlockList, isIP } from 'node:net';

const NEVER_PROXIED = ['localhost', '127.0.0.0/8', '::1'];

function covers(entry: string, host: string, port: string): boolean {
  const [network = '', length] = entry.split('/');
  const family = isIP(network);
  if (family === 0 || isIP(host) !== family) {
    const domain = entry.replace(/^\*?\./, '');
    return entry === '*' || [host, `${host}:${port}`].some((name) => name === domain || name.endsWith(`.${domain}`));
  }
  const [type, bits] = family === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(length) <= bits ? Number(length) : bits, type);
  return subnet.check(host, type);
}

/** The proxy that HTTPS_PROXY and NO_PROXY choose for a server. As for kubectl, NO_PROXY may hold subnets. */
export function proxyFor(server: URL, environment: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string => environment[name.toUpperCase()] || environment[name] || '';
  const proxy = variable(server.protocol === 'https:' ? 'https_proxy' : 'http_proxy');
  const host = server.hostname.replace(/^\[|\]$/g, '');
  const exempt = [
    ...NEVER_PROXIED,
    ...variable('no_proxy')
      .toLowerCase()
      .split(/[,\s]+/)
      .filter(Boolean),
  ];
  if (!proxy || exempt.some((entry) => covers(entry, host, server.port || '443'))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
