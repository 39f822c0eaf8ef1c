import { join } from 'node:path';
import { buildSync } from 'esbuild';
import type { Gap } from '../../../src/model/reading.ts';
import { fixturePath } from '../../support/rules/fixtures.ts';
import { type Host, nodeBinary, runFolder } from '../harness/index.ts';
import type { Commands } from './probe-main.ts';

let bundle: string | undefined;

/** Runs one of probe-main.ts's commands on a host, optionally through a wrapper such as setpriv. */
export async function probe<Name extends keyof Commands>(
  host: Host,
  command: Name,
  mode = '',
  wrapper: string[] = [],
): Promise<Awaited<ReturnType<Commands[Name]>> & { gap?: Gap }> {
  if (!bundle) {
    bundle = join(runFolder(), 'readers-probe.js');
    const entryPoints = [join(import.meta.dirname, 'probe-main.ts')];
    const banner = { js: "const require = (await import('node:module')).createRequire(import.meta.url);" };
    buildSync({
      entryPoints,
      banner,
      outfile: bundle,
      bundle: true,
      format: 'esm',
      platform: 'node',
      external: ['koffi'],
    });
  }
  return JSON.parse(await host.run([...wrapper, nodeBinary(), bundle, command, mode]));
}

/** Loads a build's saved rules of both families into one iptables store. */
export function loadIptables(host: Host, store: string, build: string): Promise<string> {
  return host.sh(`iptables-${store}-restore <${fixturePath(build, 'iptables-save.txt')}
    ip6tables-${store}-restore <${fixturePath(build, 'ip6tables-save.txt')}`);
}

/** Puts translated and untranslated UDP flows, and a TCP one, into the host's conntrack table. */
export function insertFlows(host: Host): Promise<string> {
  return host.sh(`
    conntrack -I -p udp -s 10.244.1.1 -d 10.96.0.11 --sport 4000 --dport 53 -t 100 -u SEEN_REPLY \\
      -r 10.244.11.1 -q 10.244.1.1 --reply-port-src 8080 --reply-port-dst 4000
    conntrack -I -p udp -s fd00:244::7 -d fd00:96::21 --sport 4001 --dport 53 -t 100
    conntrack -I -p tcp -s 10.244.1.1 -d 10.96.0.10 --sport 4002 --dport 80 -t 100 --state ESTABLISHED`);
}
