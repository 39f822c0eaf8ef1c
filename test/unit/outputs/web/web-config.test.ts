import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hashSync } from 'bcryptjs';
import { expect, test } from 'vitest';
import { readWebConfig } from '../../../../src/outputs/web/listener/web-config.ts';
import { keyPair, pem, request, scratchFolder, start } from './fixtures.ts';

const hash = hashSync('secret', 4);
const tls = (settings: object) => ({ tls_server_config: { ...keyPair('server'), ...settings } });
const verifying = { client_auth_type: 'RequireAndVerifyClientCert', client_ca: pem('ca.crt') };

test.each<[string, object | string]>([
  ['rate_limit is not supported', { rate_limit: { burst: 1 } }],
  ['basic_auth_user is not supported', { basic_auth_user: { a: hash } }],
  ['tls_server_config.certfile is not supported', { tls_server_config: { certfile: 'x' } }],
  ['http_server_config.http2 cannot be true', { http_server_config: { http2: true } }],
  ['headers.Server is not supported', { http_server_config: { headers: { Server: 'x' } } }],
  ['must be deny or sameorigin', { http_server_config: { headers: { 'X-Frame-Options': 'x' } } }],
  ['Invalid character', { http_server_config: { headers: { 'X-XSS-Protection': 'a\nb' } } }],
  ['cert_file or cert is missing', { tls_server_config: { min_version: 'TLS13' } }],
  ['key_file or key is missing', tls({ key: undefined })],
  ['absent.crt: no such file', tls({ cert_file: 'absent.crt' })],
  ['not a regular file', tls({ cert_file: '.' })],
  ['larger than 1 MiB', '#'.repeat(2 << 20)],
  ['the certificate is not in PEM form', tls({ cert: 'x' })],
  ['the key is not an unencrypted key', tls({ key: 'secret' })],
  ['the key does not belong to the certificate', tls({ key: pem('stranger.key') })],
  ['the client CA is not in PEM form', tls({ ...verifying, client_ca: 'x' })],
  ['has no effect until client_auth_type is set', tls({ client_ca: pem('ca.crt') })],
  ['needs client_ca_file', tls({ ...verifying, client_ca: undefined })],
  ['proves nothing', tls({ client_auth_type: 'RequireAnyClientCert', client_allowed_sans: ['a'] })],
  ['would let nobody in', tls({ ...verifying, client_allowed_sans: [] })],
  ['min_version does not support "TLS10"', tls({ min_version: 'TLS10' })],
  ['min_version is above max_version', tls({ min_version: 'TLS13', max_version: 'TLS12' })],
  ['cipher_suites does not support "RC4"', tls({ cipher_suites: ['RC4'] })],
  ['cipher_suites must be a list', tls({ cipher_suites: 'RC4' })],
  ['basic_auth_users.a is not a bcrypt hash', { basic_auth_users: { a: 'secret' } }],
  ['basic_auth_users.a is not a bcrypt hash', { basic_auth_users: { a: null } }],
  ['has bcrypt cost 31', { basic_auth_users: { a: hash.replace('$04$', '$31$') } }],
  ['basic_auth_users must be a mapping', { basic_auth_users: ['a'] }],
  ['the file must be a mapping', 'secret'],
  ['bad YAML: Map keys must be unique at line 3', 'basic_auth_users:\n  a: secret\n  a: secret'],
  ['bad YAML', `{}\n---\nbasic_auth_users: {a: secret}`],
])('refuses to start, in one line that holds no secret: %s', async (cause, config) => {
  const { message } = await start({ config }).then(
    () => new Error('started'),
    (error: Error) => error,
  );
  expect(message).toMatch(/^bad web config \S+web\.yaml: [^\n]+$/);
  expect(message).toContain(cause);
  expect(message).not.toMatch(/secret|BEGIN/);
});

test('an empty file serves plain HTTP', async () => {
  expect((await request((await start({ config: '' })).http)).status).toBe(200);
});

test('sets the configured headers, on a refusal too', async () => {
  const config = {
    http_server_config: { http2: false, headers: { 'X-Frame-Options': 'deny' } },
    basic_auth_users: { a: hash },
  };
  const { http } = await start({ config });
  for (const auth of ['a:secret', undefined]) {
    expect((await request(http, { auth })).headers['x-frame-options']).toBe('deny');
  }
});

test.each(['utf8', 'utf16le'] as const)('reads a file as Windows saves it in %s', (encoding) => {
  const path = join(scratchFolder(), 'web.yaml');
  writeFileSync(path, `\uFEFFbasic_auth_users:\r\n  rené: ${hash}\r\n`, encoding);
  expect(readWebConfig(path).users).toEqual([['rené', hash]]);
});

test.each(['\r', '\u0085', '\u2028'])('a comment ends at the line end %j', (end) => {
  const path = join(scratchFolder(), 'web.yaml');
  writeFileSync(path, ['# Passwords', 'basic_auth_users:', `  a: ${hash}`].join(end));
  expect(readWebConfig(path).users).toEqual([['a', hash]]);
});
