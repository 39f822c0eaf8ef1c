import { nodeBinary, runFolder } from './environment.ts';
import { hostPort } from './http.ts';
import type { Daemon, Kernel, RunOptions, RunResult } from './kernel.ts';

const KERNEL_WIDE = /nf_conntrack_(max|buckets|expect_max)|gc_thresh|^net\/core\//;

/** A network namespace in the lab, on this kernel or a guest's. */
export class Host {
  /** Scratch space, written from the lab and readable on the host. */
  readonly folder: string;
  /** What a host's commands have in their environment. */
  protected readonly env: Record<string, string>;
  private readonly daemons = new Map<string, Daemon>();

  constructor(
    readonly kernel: Kernel,
    /** Also the namespace's name, as in /run/netns/NAME. */
    readonly name: string,
    readonly address: string,
    readonly addressV6?: string,
  ) {
    this.folder = runFolder(kernel.labId, 'hosts', name);
    // Namespaces share /run, and one node's hung restore must not lock out the others.
    this.env = { XTABLES_LOCKFILE: `/run/xtables-${name}.lock` };
  }

  /** The command that runs another in this host's namespace. */
  protected enter(): string[] {
    return ['ip', 'netns', 'exec', this.name];
  }

  private inside(argv: string[], options: RunOptions = {}): [string[], RunOptions] {
    return [[...this.enter(), ...argv], { ...options, env: { ...this.env, ...options.env } }];
  }

  /** Returns the command's output, and throws if it fails. */
  run(argv: string[], options?: RunOptions): Promise<string> {
    return this.kernel.run(...this.inside(argv, options));
  }

  /** Runs a command to its end, whatever its exit code. */
  tryRun(argv: string[], options?: RunOptions): Promise<RunResult> {
    return this.kernel.tryRun(...this.inside(argv, options));
  }

  /** Runs a shell script that stops at its first error. */
  sh(script: string, options?: RunOptions): Promise<string> {
    return this.run(['sh', '-ec', script], options);
  }

  /** Starts a process that lasts until it is stopped or the lab ends. */
  spawn(logName: string, argv: string[], options?: RunOptions): Daemon {
    const daemon = this.kernel.spawn(`${this.name}-${logName}`, ...this.inside(argv, options));
    this.daemons.set(logName, daemon);
    return daemon;
  }

  /** Starts a few lines of JavaScript, as an ES module. */
  spawnScript(logName: string, source: string): Daemon {
    return this.spawn(logName, [nodeBinary(), '--input-type=module'], { input: source });
  }

  /** Sets network sysctls, named with dots: `{ 'net.ipv4.ip_forward': 0 }`. */
  async sysctl(values: Record<string, number | string>): Promise<void> {
    const writes = Object.entries(values).map(([name, value]) => {
      const path = name.replaceAll('.', '/');
      if (!this.kernel.isGuest && (!path.startsWith('net/') || KERNEL_WIDE.test(path))) {
        throw new Error(`${name} is kernel-wide: set it only in a guest.`);
      }
      return `echo ${value} >/proc/sys/${path}`;
    });
    await this.sh(writes.join('\n'));
  }

  /** An HTTP GET from this host, which reaches what listens on its loopback. Status 0 means no answer. */
  async get(url: string, seconds = 10, connectSeconds = seconds): Promise<{ status: number; body: string }> {
    if (this.kernel.isGuest) {
      // Loading curl's libraries would take most of a guest's time. wget drops the body of an error, and has one limit.
      const wget = await this.tryRun(['busybox', 'wget', '-qSO-', url], { timeout: (connectSeconds + 1) * 1000 });
      return { status: wget.signal ? 0 : Number(/HTTP\/1\.\d (\d+)/.exec(wget.stderr)?.[1] ?? 0), body: wget.stdout };
    }
    const limits = ['--connect-timeout', String(connectSeconds), '-m', String(seconds)];
    const { stdout } = await this.tryRun(['curl', '-sg', ...limits, '-w', '%{http_code}', url]);
    return { status: Number(stdout.slice(-3)), body: stdout.slice(0, -3) };
  }

  /** Opens a real TCP connection, and returns the address of the backend that answered, if one did. */
  async connect(address: string, port = 80): Promise<string | undefined> {
    // The kernel shakes hands at once, but the answer comes from the test's own process, which may be busy.
    const { status, body } = await this.get(`http://${hostPort(address, port)}/`, 15, 3);
    return status === 200 ? body : undefined;
  }

  /** Sends one datagram, and returns the address of the backend that answered, if one did. */
  async sendUdp(address: string, port: number, sourcePort = 0): Promise<string | undefined> {
    const source = `
      const socket = require('node:dgram').createSocket('${address.includes(':') ? 'udp6' : 'udp4'}');
      socket.on('message', (answer) => { console.log(String(answer)); process.exit(); });
      socket.bind(${sourcePort}, () => { socket.send('?', ${port}, '${address}'); setTimeout(process.exit, 2000); });`;
    return (await this.run([nodeBinary(), '-e', source])).trim() || undefined;
  }

  /** The hardware addresses that answer an ARP request for this address. */
  async arping(address: string): Promise<string[]> {
    const { code, stdout, stderr } = await this.tryRun(['arping', '-b', '-c2', '-w3', '-I', 'eth0', address]);
    if (code !== 0 && code !== 1) throw new Error(`arping failed: ${stderr}`);
    return [...new Set([...stdout.matchAll(/\[([\dA-F:]+)]/g)].map((match) => match[1]!.toLowerCase()))];
  }

  async macAddress(): Promise<string> {
    return (await this.run(['cat', '/sys/class/net/eth0/address'])).trim();
  }

  /** The ends of the logs of all that was started here. */
  logTails(): string {
    return [...this.daemons.values()].map((daemon) => daemon.logTail()).join('\n');
  }

  /** Ends every process that was started here. The namespace stays until the lab ends. */
  async halt(): Promise<void> {
    await Promise.all([...this.daemons.values()].map((daemon) => daemon.stop('SIGKILL')));
  }
}
