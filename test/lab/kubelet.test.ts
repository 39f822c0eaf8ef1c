// One incident on a node with a real kubelet, from helm install to the runbook's Verify. Each test needs those before it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hashSync } from 'bcryptjs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { CHART } from '../../deploy/src/helm.ts';
import { fastAlertmanager, fastRules } from '../support/alerting.ts';
import { RUNBOOKS } from '../support/runbooks.ts';
import {
  type Findings,
  FULL,
  type KubeletNode,
  Lab,
  type Prometheus,
  REPO,
  request,
  waitFor,
  type Webhook,
} from './harness/index.ts';
import { builtImage } from './image/pod.ts';
import { documented, runbookStep } from './kubelet/documented.ts';
import { deployKubeProxy, deployWeb, WEB_NODE_PORT } from './kubelet/workloads.ts';
import { Workstation } from './kubelet/workstation.ts';

const RELEASED = {
  chart: join(REPO, 'test/fixtures/chart/kube-proxy-exporter-0.2.0.tgz'),
  image: 'kube-proxy-exporter:0.2.0',
};
const IMAGE = `kube-proxy-exporter:${JSON.parse(readFileSync(join(REPO, 'package.json'), 'utf8')).version}`;
const SPEED_UP = 15;
/** The name in the runbooks' example. */
const NODE = 'n3';
const ALERT = { alertname: 'KubeProxyRulesMissing', node: NODE };
const CONDITION = 'KubeProxyUnhealthy';
const LAB_VALUES = { readinessProbe: { periodSeconds: 2 } };
const PATIENT = { timeout: 90_000, interval: 1000 };

let lab: Lab;
let node: KubeletNode;
let shell: Workstation;
let webhook: Webhook;
let prometheus: Prometheus;

/** The shipped job, with a kubeconfig in place of a pod's token, and only the rights that the file asks for. */
async function shippedScrapeConfig(): Promise<string> {
  await shell.run(`
    kubectl -n kube-system create serviceaccount prometheus
    kubectl -n kube-system create role prometheus --verb=list,watch --resource=pods
    kubectl -n kube-system create rolebinding prometheus --role=prometheus --serviceaccount=kube-system:prometheus`);
  const config = parse(readFileSync(join(REPO, 'deploy/prometheus/scrape-config.yaml'), 'utf8'));
  const token = await lab.cluster.serviceAccountToken('kube-system', 'prometheus');
  config.scrape_configs[0].kubernetes_sd_configs[0].kubeconfig_file = lab.cluster.kubeconfig(token);
  return stringify(config);
}

const webAnswers = () =>
  request(`http://${node.address}:${WEB_NODE_PORT}/`, { timeout: 3000 }).then(
    ({ body }) => body === 'web\n',
    () => false,
  );

const setRunbookVariables = () => shell.run(documented('runbooks/README.md', 'Before you start').join('\n'));

beforeAll(async () => {
  const image = builtImage();
  lab = await Lab.start();
  shell = new Workstation(lab);
  node = await lab.addKubeletNode(NODE);
  await deployKubeProxy(lab, node);
  await deployWeb(lab);
  await node.registry.push([`library/${IMAGE}`, `library/${RELEASED.image}`], image);
  webhook = await lab.startWebhook();
  prometheus = await lab.startPrometheus({
    program: 'prometheus3',
    scrapeConfigYaml: await shippedScrapeConfig(),
    rules: [fastRules(SPEED_UP)],
    alertmanager: await lab.startAlertmanager(fastAlertmanager(SPEED_UP, webhook.url)),
  });
  await waitFor('the web Service', webAnswers, { ...PATIENT, explain: () => node.logTails() });
});
afterAll(() => lab?.stop());

describe('a healthy node', () => {
  test('helm install gives a Ready pod, which Prometheus 3 discovers', async () => {
    await shell.helm(`install kube-proxy-exporter ${CHART} -n kube-system`, {
      ...LAB_VALUES,
      nodeCondition: { enabled: true },
      events: { enabled: true },
      extraArgs: ['--audit.interval=5s'],
    });
    const [up] = await prometheus.waitForQuery('kube_proxy_up == 1');
    expect(up!.metric).toMatchObject({ job: 'kube-proxy-exporter', node: NODE, namespace: 'kube-system' });
  });

  test('the condition is False, and check --cluster passes', async () => {
    await expect.poll(() => node.condition(CONDITION), PATIENT).toMatchObject({ status: 'False' });
    await expect.poll(() => shell.tryRun('kube-proxy-exporter check --cluster'), PATIENT).toMatchObject({ code: 0 });
  });
});

describe('with its nat table flushed', () => {
  beforeAll(async () => {
    await node.run(['iptables', '-t', 'nat', '-F']);
    await setRunbookVariables();
  });

  test('the Service is down, and the alert reaches the pager', async () => {
    expect(await webAnswers()).toBe(false);
    expect((await webhook.waitForAlert(ALERT)).labels.severity).toBe('critical');
  });

  test("the runbook's Confirm shows the fault", async () => {
    const results = [];
    for (const line of runbookStep(ALERT.alertname, 'Confirm')) results.push(await shell.tryRun(line));
    expect(results).toMatchObject([
      { code: 1, stdout: expect.stringMatching(/CRITICAL +rules_missing/) },
      { stdout: expect.stringContaining('*nat\n'), stderr: '' },
      { stdout: '' },
      { stdout: '0\n', stderr: '' },
    ]);
    expect(results[1]!.stdout).not.toContain('-A PREROUTING');
  });

  test('check --cluster and explain --cluster find it from outside', () => expectFoundFromOutside('kube-system'));

  test('a bundle that is streamed out of kubectl exec is a whole archive', async () => {
    await shell.run(documented('runbooks/README.md', 'Ask the exporter').join('\n'));
    const read = (file: string) => shell.run(`tar -xzOf ${NODE}.tar.gz --wildcards '*/${file}'`);
    expect(JSON.parse(await read('findings.json')).checks).toContainEqual(
      expect.objectContaining({ id: 'rules_missing', status: 'failing' }),
    );
    expect(await read('rules/iptables-legacy.txt')).toContain('KUBE-FORWARD');
  });

  test("the runbooks' debug pod runs a command on the node", async () => {
    const output = await shell.run(documented('runbooks/README.md', 'Run a command on the node').join('\n'));
    expect(output).toContain(`src ${node.address}`);
  });

  test('kubectl debug finds it without the DaemonSet', async () => {
    const lines = documented('commands.md', 'A node with nothing installed');
    const output = await shell.run([`IMAGE=${IMAGE}`, ...lines].join('\n'));
    expect(output).toMatch(/CRITICAL +rules_missing/);
  });
});

async function expectFoundFromOutside(namespace: string): Promise<void> {
  expect(await shell.tryRun(`kube-proxy-exporter check --cluster --namespace=${namespace}`)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(new RegExp(`${NODE}.*CRITICAL .*rules_missing`, 's')),
  });
  expect(
    await shell.tryRun(`kube-proxy-exporter explain default/kubernetes --cluster --namespace=${namespace}`),
  ).toMatchObject({ code: 1, stdout: expect.stringMatching(/blocked/i) });
}

// A second release fills the time that the condition waits. Both of its image tags hold today's image.
describe('an upgrade from the released chart', () => {
  const values = { ...LAB_VALUES, audit: { enabled: true }, service: { port: 10350 } };
  const podImage = () => shell.run(`kubectl -n monitoring get pod -o 'jsonpath={.items[*].spec.containers[*].image}'`);

  beforeAll(() => shell.helm(`install old ${RELEASED.chart} -n monitoring --create-namespace`, values));
  afterAll(() => shell.run('helm uninstall old -n monitoring'));

  test('works with --reuse-values, and the audit still reads the API server', async () => {
    expect(await podImage()).toBe(RELEASED.image);
    await shell.helm(`upgrade old ${CHART} -n monitoring --reuse-values`);
    expect(await podImage()).toBe(IMAGE);
    const report = async () => JSON.parse((await request(`http://${node.address}:10350/api/v1/findings`)).body).checks;
    await expect.poll(report, PATIENT).toContainEqual(expect.objectContaining({ id: 'api_unreachable', status: 'ok' }));
  });

  test('works with a values file, and --cluster gets past TLS and a password', async () => {
    const tls = join(REPO, 'test/fixtures/tls');
    await shell.run(`
      kubectl -n monitoring create secret tls kube-proxy-exporter-tls --cert=${tls}/server.crt --key=${tls}/server.key
      helm rollback old 1 -n monitoring`);
    const webConfig = { basic_auth_users: { prometheus: hashSync('secret', 4) } };
    await shell.helm(`upgrade old ${CHART} -n monitoring`, { ...values, tlsSecret: { enabled: true }, webConfig });

    const trusting = { ca: readFileSync(join(tls, 'ca.crt')), servername: 'kube-proxy-exporter' };
    expect((await request(`https://${node.address}:10350/api/v1/findings`, trusting)).status).toBe(401);
    await waitFor('the finding', () => expectFoundFromOutside('monitoring').then(() => true), PATIENT);
  });
});

describe('once the fault has lasted', () => {
  test("the condition is True, and stays through kubelet's own updates", async () => {
    await expect
      .poll(() => node.condition(CONDITION), { ...PATIENT, timeout: 150_000 })
      .toMatchObject({ status: 'True', reason: 'RulesMissing' });
    const condition = await node.condition(CONDITION);
    const heartbeat = async () => (await node.condition('Ready'))!.lastHeartbeatTime;
    await expect.poll(heartbeat, PATIENT).not.toBe(await heartbeat());
    expect(await node.condition(CONDITION)).toEqual(condition);
  });

  test('kubectl describe node shows the condition and an Event', async () => {
    await expect
      .poll(() => shell.run(`kubectl describe node ${NODE}`), PATIENT)
      .toMatch(/KubeProxyUnhealthy +True .*^Events:.*Warning +RulesMissing /ms);
  });
});

describe("after the runbook's Fix", () => {
  beforeAll(async () => {
    expect(await webAnswers()).toBe(false);
    await shell.run(runbookStep(ALERT.alertname, 'Fix').join('\n'));
  });

  test("the Service answers, and the runbook's Verify passes", async () => {
    await waitFor('the web Service', webAnswers, PATIENT);
    await setRunbookVariables();
    await expect
      .poll(() => shell.tryRun(runbookStep(ALERT.alertname, 'Verify').join('\n')), PATIENT)
      .toMatchObject({ code: 0, stdout: expect.stringContaining('DELIVERED') });
  });

  test('the condition is False again, with an Event', async () => {
    await expect.poll(() => node.condition(CONDITION), PATIENT).toMatchObject({ status: 'False' });
    await expect
      .poll(() => shell.run(`kubectl describe node ${NODE}`), PATIENT)
      .toMatch(/Normal +RulesMissingResolved/);
  });

  test('the alert resolves, and was the only page', async () => {
    await webhook.waitForAlert(ALERT, 'resolved');
    const pages = webhook.notifications
      .filter(({ path }) => path === '/pager')
      .map(({ status, alerts }) => `${status} ${alerts.map(({ labels }) => labels.alertname).join()}`);
    // If the inhibited drift ends in the same group interval as its cause, Alertmanager lists it in the resolution.
    const resolution = new RegExp(`^resolved (KubeProxyDataplaneDrift,)?${ALERT.alertname}$`);
    expect(pages).toEqual([`firing ${ALERT.alertname}`, expect.stringMatching(resolution)]);
  });
});

describe('a fresh install with no values', () => {
  const drift = async () => {
    const { checks }: Findings = JSON.parse((await request(`http://${node.address}:10349/api/v1/findings`)).body);
    return checks.find(({ id }) => id === 'dataplane_drift');
  };

  test('finds no drift on the healthy node', async () => {
    await shell.run('helm uninstall kube-proxy-exporter -n kube-system --wait --cascade=foreground');
    await shell.helm(`install kube-proxy-exporter ${CHART} -n kube-system`);
    await expect.poll(drift, PATIENT).toMatchObject({ status: 'ok' });
    expect(await webAnswers()).toBe(true);
  });

  test('names a Service whose own chain is flushed, and check --cluster fails', async () => {
    const rules = await node.run(['iptables', '-t', 'nat', '-S', 'KUBE-SERVICES']);
    const [, chain] = /"default\/web:http cluster IP".* -j (KUBE-SVC-\w+)/.exec(rules)!;
    await node.run(['iptables', '-t', 'nat', '-F', chain!]);
    expect(await webAnswers()).toBe(false);

    await expect
      .poll(drift, { ...PATIENT, timeout: 180_000 })
      .toMatchObject({ status: 'failing', severity: 'critical', summary: expect.stringContaining('default/web') });
    expect(await webAnswers()).toBe(false);
    expect(await shell.tryRun('kube-proxy-exporter check --cluster')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/CRITICAL .*dataplane_drift.*default\/web/s),
    });
  });

  test('finds no drift once kube-proxy has restarted', async () => {
    await shell.run('kubectl -n kube-system delete pod -l k8s-app=kube-proxy');
    await waitFor('the web Service', webAnswers, PATIENT);
    await expect.poll(drift, PATIENT).toMatchObject({ status: 'ok' });
  });
});

test.runIf(FULL)("every runbook's Confirm commands run", async () => {
  // This cluster has no IPVS link, no nftables, no operator and no crashed container.
  const notHere = /kube-ipvs0|-- nft |iptables-nft|get \S*(prometheus|podmonitor)|--previous/;
  const lines = readdirSync(RUNBOOKS)
    .filter((file) => file !== 'README.md')
    .flatMap((file) => runbookStep(file.replace('.md', ''), 'Confirm'))
    .filter((line) => !notHere.test(line));
  const debugPod = documented('runbooks/README.md', 'Run a command on the node');
  await setRunbookVariables();
  await shell.run(['SERVICE=default/web ADDRESS=192.0.2.99', ...debugPod.slice(0, -1)].join('\n'));
  for (const line of new Set<string>(lines)) {
    // On a healthy node, the grep at the end of a line may well find nothing.
    const { code, stderr } = await shell.tryRun(`set +e; ${line}; exit "\${PIPESTATUS[0]}"`);
    expect.soft(code, `${line}\n${stderr}`).toBe(0);
  }
  await shell.run(debugPod.at(-1)!);
});
