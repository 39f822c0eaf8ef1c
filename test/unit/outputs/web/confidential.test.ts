import { join } from 'node:path';
import { hashSync } from 'bcryptjs';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { servicePathBlocked } from '../../../../src/checks/service-path-blocked.ts';
import { METRICS } from '../../../../src/commands/catalogue.ts';
import { assess } from '../../../../src/engine/assess.ts';
import { Timeline } from '../../../../src/engine/timeline.ts';
import { type Check, failing } from '../../../../src/model/check.ts';
import { createApp } from '../../../../src/outputs/web/app.ts';
import { SimulatedNode } from '../../../support/simulated-node.ts';
import { keyPair, pem, request, scratchFolder, start } from './fixtures.ts';

const [PLACE, SECRET] = ['rule 3 of FORWARD', '198.51.100.77'];
const check: Check = {
  ...servicePathBlocked,
  judge: () =>
    failing({
      reason: 'firewall',
      summary: `${PLACE} drops it.`,
      details: ['Its owner is not known.'],
      confidential: [`saddr ${SECRET} <b>\u001b[2J drop`],
      remedy: 'Remove it.',
    }),
};
const node = new SimulatedNode();
const timeline = new Timeline([check.id]);
const judging = { checks: [check], policy: node.policy, disabledChecks: [], nodeName: () => 'n1' };
const assessment = assess(node.assess(), judging, { timeline, advance: true });
const handler = createApp({
  telemetryPath: '/metrics',
  metrics: METRICS,
  log: pino({ enabled: false }),
  assess: async () => assessment,
  events: () => timeline.list('n1', assessment.report.time),
  runbooks: { url: undefined, folder: '' },
  explain: () => Promise.reject(new Error('not asked')),
  isReady: () => true,
});
const ca = pem('ca.crt');
const withTls = (type: string) => ({
  tls_server_config: { ...keyPair('server'), client_auth_type: type, client_ca: ca },
});
const TRUSTED = ['', 'api/v1/findings'];

/** Every route must give the place. */
async function routesWithSecret(base: string, client: object): Promise<string[]> {
  const routes = [];
  for (const route of [...TRUSTED, 'api/v1/events', 'metrics']) {
    const { body } = await request(base + route, { ca, ...client });
    expect(body).toContain(PLACE);
    if (body.includes(SECRET)) routes.push(route);
  }
  return routes;
}

test.for([
  ['no web config', undefined, {}, []],
  ['TLS alone', { tls_server_config: keyPair('server') }, {}, []],
  ['a certificate that is not verified', withTls('RequireAnyClientCert'), keyPair('stranger'), []],
  ['a verified certificate', withTls('RequireAndVerifyClientCert'), keyPair('prometheus'), TRUSTED],
  ['a password', { basic_auth_users: { a: hashSync('b', 4) } }, { auth: 'a:b' }, TRUSTED],
] as const)('confidential details on the port, with %s', async ([, config, client, routes]) => {
  const { http, https } = await start({ config, handler });
  expect(await routesWithSecret(config && 'tls_server_config' in config ? https : http, client)).toEqual(routes);
});

test('the socket shows them as text, and the open port does not afterwards', async () => {
  const socketPath = join(scratchFolder(), 'exporter.sock');
  const { http } = await start({ socketPath, handler });
  expect(await routesWithSecret('http://localhost/', { socketPath })).toEqual(TRUSTED);
  expect((await request('http://localhost/', { socketPath })).body).toContain(
    `<li>Its owner is not known.</li><li>saddr ${SECRET} &#60;b&#62;\uFFFD[2J drop</li>`,
  );
  expect(await routesWithSecret(http, {})).toEqual([]);
});

test('the findings, from which the Node condition and Events are written, do not hold them', () => {
  const { findings, records, report } = assessment;
  expect(JSON.stringify([findings, records, report])).not.toContain(SECRET);
  expect(JSON.stringify(assessment.confidentialReport())).toContain(SECRET);
});
