import { describe, expect, test } from 'vitest';
import { parseArguments } from '../../../src/commands/arguments.ts';
import { unknownVariableWarnings } from '../../../src/commands/environment.ts';

test.each([
  ['--collector.ipset=false', 'collector.ipset', false],
  ['--kube-proxy.relay=True', 'kube-proxy.relay', true],
  ['--no-collector.ipset=true', 'collector.ipset', false],
  ['--no-kube-proxy.relay=false', 'kube-proxy.relay', true],
  ['--log.level=DEBUG', 'log.level', 'debug'],
  ['--kube-proxy.expected=Off', 'kube-proxy.expected', 'no'],
  ['--kube-proxy.expected=on', 'kube-proxy.expected', 'yes'],
  ['--strict-arp.expected=YES', 'strict-arp.expected', 'on'],
  ['--strict-arp.expected=false', 'strict-arp.expected', 'off'],
  ['--check.disable=SYNC_STALE', 'check.disable', ['sync_stale']],
  ['--audit.memory-budget=128MB', 'audit.memory-budget', 128e6],
  ['--audit.memory-budget=1G', 'audit.memory-budget', 1e9],
  ['--audit.memory-budget=128Mi', 'audit.memory-budget', 2 ** 27],
  ['--audit.memory-budget=1.5kib', 'audit.memory-budget', 1536],
  ['--audit.grace=1d', 'audit.grace', 86_400_000],
  ['--node-name=a=false', 'node-name', 'a=false'],
])('%s is understood', (argument, name, value) => {
  expect(parseArguments([argument], {})?.settings).toMatchObject({ [name]: value });
});

test.each([
  ['--collector.ipset=maybe', "--collector.ipset cannot be 'maybe'. Expected true or false."],
  ['--collector.ipset=', 'Expected true or false.'],
  ['--log.level=off', 'Expected debug, info, warn, error.'],
  ['--audit.grace=2d', 'from 1ms to 24h'],
  ['--audit.memory-budget=0MB', 'Expected a size'],
  ['--web.listen-address=[]:port', 'Expected host:port'],
])('%s is refused', (argument, message) => {
  expect(() => parseArguments([argument], {})).toThrow(message);
});

test('a switch does not take the command for its value, and the last one given wins', () => {
  expect(parseArguments(['--collector.arp=false', '--collector.arp', 'check'], {})).toMatchObject({
    command: 'check',
    settings: { 'collector.arp': true },
  });
});

describe('unknown environment variables', () => {
  test('are named with the nearest setting, and without their value', () => {
    expect(
      unknownVariableWarnings({ KUBE_PROXY_EXPORTER_LOG_LEVL: 'secret', KUBE_PROXY_EXPORTER_PORT: '9999' }),
    ).toEqual([
      'The environment variable KUBE_PROXY_EXPORTER_LOG_LEVL is not a setting, and is ignored. Did you mean KUBE_PROXY_EXPORTER_LOG_LEVEL?',
      'The environment variable KUBE_PROXY_EXPORTER_PORT is not a setting, and is ignored. See --help for the settings.',
    ]);
  });

  test.each(['KUBE_PROXY_EXPORTER', 'KUBE_PROXY_EXPORTER_METRICS'])(
    "include neither the image's own nor the links of the Service %s",
    (service) => {
      const links = {
        SERVICE_HOST: '10.96.0.9',
        SERVICE_PORT: '10349',
        SERVICE_PORT_HTTP_METRICS: '10349',
        PORT: 'tcp://10.96.0.9:10349',
        PORT_10349_TCP: 'tcp://10.96.0.9:10349',
        PORT_10349_TCP_PROTO: 'tcp',
        PORT_10349_TCP_PORT: '10349',
        PORT_10349_TCP_ADDR: '10.96.0.9',
      };
      const environment = {
        ...Object.fromEntries(Object.entries(links).map(([name, value]) => [`${service}_${name}`, value])),
        KUBE_PROXY_EXPORTER_WEB_SOCKET: '/run/kube-proxy-exporter/exporter.sock',
        NODE_NAME: 'n1',
      };
      expect(unknownVariableWarnings(environment)).toEqual([]);
    },
  );
});
