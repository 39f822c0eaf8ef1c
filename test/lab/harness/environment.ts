import { existsSync, mkdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';

export const REPO = join(import.meta.dirname, '../../..');

/** The lab's own end of the bridge: the tests, Prometheus and Alertmanager speak from here. */
export const LAB_ADDRESS = '192.0.2.1';
/** Apart from LAB_ADDRESS, so that a node can lose its API server or its gateway and still be scraped. */
export const API_ADDRESS = '192.0.2.2';
export const GATEWAY_ADDRESS = '192.0.2.3';
export const GATEWAY_ADDRESS_V6 = '2001:db8::3';
export const POD_CIDR = '10.244.0.0/16';
export const POD_CIDR_V6 = 'fd00:244::/64';
export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** Set by `npm run test:lab:full`, which adds the cases that would take CI past 20 minutes. */
export const FULL = process.env.LAB_FULL === '1';

/** A whole number from the environment, such as LAB_SEED. */
export function setting(name: string, fallback: number, least: number): number {
  const value = Number(process.env[name] ?? fallback);
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw new Error(`${name} must be a whole number of at least ${least}, but it is "${process.env[name]}".`);
}

/** Throws unless this process is inside the namespaces that run.sh made. */
export function assertSealed(): void {
  const seal = process.env.LAB_SEAL;
  if (!seal || seal !== readlinkSync('/proc/self/ns/net') || seal !== readlinkSync('/proc/1/ns/net')) {
    throw new Error('The lab rewrites firewalls, so it runs only through test/lab/run.sh (npm run test:lab).');
  }
}

function fromRunner(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set: run this through test/lab/run.sh.`);
  return value;
}

/** Creates a folder that guests can read, and that goes when the run ends. */
export function runFolder(...parts: string[]): string {
  const path = join(fromRunner('LAB_DIR'), ...parts);
  mkdirSync(path, { recursive: true });
  return path;
}

/** A program that install-tools.sh does not put on PATH, by its path in the cache. */
export const cachedProgram = (path: string): string => join(fromRunner('LAB_CACHE'), path);

export function kubeProxyBinary(version: string): string {
  const path = cachedProgram(`kube-proxy-${version}/bin/kube-proxy`);
  if (!existsSync(path)) throw new Error(`kube-proxy ${version} is not among those that install-tools.sh installs.`);
  return path;
}

/** Node 24, which the image ships, or else the Node that runs the tests. */
export function nodeBinary(version?: 20 | 24): string {
  return version === 24 ? cachedProgram('node-24/bin/node') : process.execPath;
}

export function exporterBundle(): string {
  const path = process.env.LAB_EXPORTER ?? join(runFolder(), 'dist/kube-proxy-exporter.js');
  if (existsSync(path)) return path;
  throw new Error(`The exporter did not build:\n${readFileSync(join(runFolder(), 'build.log'), 'utf8')}`);
}
