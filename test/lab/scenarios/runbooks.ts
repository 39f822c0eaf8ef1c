// Runs the commands under a runbook's "Confirm" on a broken node.
import { confirmingCommands } from '../../support/runbooks.ts';
import { exporterCommand, type LabNode, waitFor } from '../harness/index.ts';

type Evidence = RegExp | ((output: string) => boolean);

const numbers = (output: string, pattern: RegExp) => pattern.exec(output)?.slice(1).map(Number) ?? [];
const conntrackUse = (output: string) => {
  const [count = 0, limit = Infinity] = numbers(output, /count = (\d+)\n.*max = (\d+)/);
  return count / limit;
};

/** What the commands must print. The exporter's own report does not count towards it. */
const EVIDENCE: Record<string, Evidence> = {
  NotResponding: (output) => output.includes('Connecting to') && !/iptables|ipvs|nftables/.test(output),
  AddressCaptured: /inet 192\.0\.2\.[23]\/32/,
  APIUnreachable: /^rest_client_requests_total\{code="(<error>|40[134]|429)"/m,
  NodeNameMismatch: (output) => {
    const [, node, override] = /^node\/(\S+)$.*"hostnameOverride":"([^"]*)"/ims.exec(output) ?? [];
    return override !== node;
  },
  IPSetWrongType: /Name: KUBE-CLUSTER-IP\nType: hash:ip\n/,
  IPSetFull: /maxelem (\d+) .*\nNumber of entries: \1\n/,
  IPSetFillingUp: /maxelem 20 .*\nNumber of entries: 1[7-9]\n/,
  SyncFailing: /broken by the lab/,
  SyncStale: /^ *\d+ .*wrappers\/(iptables-restore|nft) /m,
  // Either the hooks are gone, or a count of the programmed Services is 0.
  RulesMissing: (output) =>
    !/^-A PREROUTING .*-j KUBE-SERVICES|^table ip kube-proxy/m.test(output) || /^0$/m.test(output),
  // The damage takes too many forms for one pattern, so this asks only that the kernel's side is shown.
  DataplaneDrift: /KUBE-|chain (service|endpoint)-|IP Virtual Server/,
  SysctlWrong: /(ip_forward|vs\.conntrack) = 0|ip_local_port_range = 10240/,
  ServiceFlowsUnanswered: /SYN_SENT .*dst=10\.96\..*UNREPLIED/,
  HealthCheckPortWrong: /Failed to start healthcheck.*address already in use/,
  StrictARPMisconfigured: (output) =>
    /eth0\.arp_ignore = 3|all\.arp_ignore = 0/.test(output) || /all\.arp_ignore = 1.*ARP":false/s.test(output),
  ConntrackLimitLow: (output) => numbers(output, /max = (\d+)/)[0]! < numbers(output, /"Min":(\d+)/)[0]!,
  ConntrackTableFull: (output) => conntrackUse(output) > 0.9 && /\bdrop=[1-9]/.test(output),
  ConntrackFillingUp: (output) => conntrackUse(output) > 0.8 && /\d+ ESTABLISHED/.test(output),
  ConntrackInsertsFailing: /insert_failed=[1-9]\d* drop=[1-9]/,
  ConntrackStaleUDP: /^udp .* dport=53 /m,
  ConntrackInvalidUnprotected: /invalid=[1-9].*be_liberal = 0/s,
  ModeLeftovers: /^iptables.*^TCP +0A60/ms,
  IptablesBackendSplit: (output) => output.match(/^[1-9]\d*$/gm)?.length === 2,
  NeighbourTableFull: /table_fulls\n.* 0*[1-9a-f][\da-f]*\n/,
  NeighbourTableFillingUp: (output) => parseInt(/table_fulls\n(\w+)/.exec(output)?.[1] ?? '0', 16) > 80,
  SyncSlow: (output) => numbers(output, /sync_proxy_rules_duration_seconds_sum\{ip_family="IPv4"\} (\S+)/)[0]! > 10,
  MissingChanges: /last_queued_timestamp_seconds\S* 1/,
  LoadBalancerStuckDeleting: /Z +\[service\.kubernetes\.io\/load-balancer-cleanup]/,
  ExporterBlind: /denied|capabilit|NET_ADMIN/i,
};

const MISUSE = /: (applet |command )?not found|unrecognized option|invalid option|unknown (flag|command)|usage:/i;

/** What a kubectl line comes to where there is no kubelet, and so no pod. Undefined if it has no meaning here. */
function withoutPods(line: string, node: LabNode): string | undefined {
  const [, kubectl = line, inside] = /^(.*?) -- (.*)$/.exec(line) ?? [];
  if (inside && kubectl.includes('--image=busybox')) return `busybox ${inside}`;
  if (inside && kubectl.includes('$PROXY')) return inside;
  const [, pod, flags = '', rest] = /logs "\$(PROXY|EXPORTER)"([^|]*)(.*)/.exec(line) ?? [];
  if (!pod || flags.includes('--previous')) return undefined;
  const { logPath } = (pod === 'PROXY' ? node.kubeProxy : node.exporter).process;
  return `tail -n ${/\d+/.exec(flags)![0]} ${logPath} ${rest}`;
}

async function run(line: string, node: LabNode, env: Record<string, string>): Promise<string> {
  const onNode = withoutPods(line, node);
  if (!onNode && /\$(PROXY|EXPORTER)/.test(line)) return '';
  const script = ['bash', '-uc', `exec 2>&1; ${onNode ?? line}`];
  const KUBECONFIG = node.cluster.kubeconfig();
  const { stdout } = await (onNode
    ? node.tryRun(script, { env })
    : node.cluster.kernel.tryRun(script, { env: { ...env, KUBECONFIG } }));
  if (MISUSE.test(stdout) && !line.includes(' logs ')) throw new Error(`${line}\nis not a valid command:\n${stdout}`);
  return stdout;
}

/** The runbooks reach the exporter by its socket; here it has only its port. */
async function expectReport(line: string, node: LabNode): Promise<void> {
  const args = line
    .split(' -- kube-proxy-exporter ')[1]!
    .replace(/unix:\S+/, node.exporter.url)
    .split(' ');
  const { code, stdout, stderr } = await node.cluster.kernel.tryRun(exporterCommand(node, args));
  if (code === 2 || !stdout.includes(node.name)) throw new Error(`${line}\nended with ${code}:\n${stdout}${stderr}`);
}

async function tryRunbook(alert: string, evidence: Evidence, node: LabNode): Promise<void> {
  const lines = confirmingCommands(alert)
    .filter(({ comment }) => !/^In .* mode/.test(comment) || comment.includes(` ${node.kubeProxy.mode} `))
    .map(({ line }) => line);
  const report = lines.find((line) => line.includes('-- kube-proxy-exporter check'));
  if (report) await expectReport(report, node);
  const drifted = alert.endsWith('Drift') ? (await node.exporter.finding('dataplane_drift')).summary : '';
  const env = { NODE: node.name, SERVICE: drifted.split(' ')[0]! };

  let output = '';
  const showsFault = async () => {
    output = '';
    for (const line of lines) output += await run(line, node, env);
    return evidence instanceof RegExp ? evidence.test(output) : evidence(output);
  };
  await waitFor(`the runbook of ${alert} to show the fault`, showsFault, {
    timeout: 45_000,
    interval: 2000,
    explain: () => output.slice(0, 4000),
  });
}

/** Throws unless the runbook of each alert, where it has commands for a node, shows the fault on this one. */
export async function tryRunbooks(alerts: string[], node: LabNode): Promise<void> {
  for (const alert of alerts) {
    const evidence = EVIDENCE[alert.replace('KubeProxy', '')];
    if (evidence) await tryRunbook(alert, evidence, node);
    else if (confirmingCommands(alert).some(({ line }) => /(debug|exec "\$PROXY").* -- /.test(line))) {
      throw new Error(`Say in runbooks.ts what the runbook of ${alert} must show.`);
    }
  }
}
