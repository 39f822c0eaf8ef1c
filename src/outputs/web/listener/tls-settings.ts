import type { SecureVersion } from 'node:tls';
import type { Section } from './section.ts';

export interface ClientPolicy {
  request: boolean;
  require: boolean;
  verify: boolean;
}

export interface TlsSettings {
  cert: string;
  key: string;
  clientCa?: string;
  clients: ClientPolicy;
  allowedSans?: string[];
  minVersion: SecureVersion;
  maxVersion: SecureVersion;
  /** In OpenSSL's spelling. */
  ciphers: string[];
  curves: string[];
  preferServerCiphers: boolean;
}

const CLIENT_POLICIES: Record<string, ClientPolicy> = {
  NoClientCert: { request: false, require: false, verify: false },
  RequestClientCert: { request: true, require: false, verify: false },
  RequireAnyClientCert: { request: true, require: true, verify: false },
  RequireClientCert: { request: true, require: true, verify: false },
  VerifyClientCertIfGiven: { request: true, require: false, verify: true },
  RequireAndVerifyClientCert: { request: true, require: true, verify: true },
};

const VERSIONS: Record<string, SecureVersion> = { TLS12: 'TLSv1.2', TLS13: 'TLSv1.3' };
const CURVES = { X25519: 'X25519', CurveP256: 'P-256', CurveP384: 'P-384', CurveP521: 'P-521' };

/** The suites that Go counts as secure, by Go's names. */
const CIPHERS = {
  TLS_AES_128_GCM_SHA256: 'TLS_AES_128_GCM_SHA256',
  TLS_AES_256_GCM_SHA384: 'TLS_AES_256_GCM_SHA384',
  TLS_CHACHA20_POLY1305_SHA256: 'TLS_CHACHA20_POLY1305_SHA256',
  TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256: 'ECDHE-ECDSA-AES128-GCM-SHA256',
  TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256: 'ECDHE-RSA-AES128-GCM-SHA256',
  TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384: 'ECDHE-ECDSA-AES256-GCM-SHA384',
  TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384: 'ECDHE-RSA-AES256-GCM-SHA384',
  TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256: 'ECDHE-ECDSA-CHACHA20-POLY1305',
  TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256: 'ECDHE-RSA-CHACHA20-POLY1305',
  TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA: 'ECDHE-ECDSA-AES128-SHA',
  TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA: 'ECDHE-RSA-AES128-SHA',
  TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA: 'ECDHE-ECDSA-AES256-SHA',
  TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA: 'ECDHE-RSA-AES256-SHA',
};

type ReadFile = (path: string) => string;

/** `NAME_file` wins over an inline `NAME`, as in exporter-toolkit. */
function pem(section: Section, name: string, readFile: ReadFile): string | undefined {
  const inline = section.text(name);
  const path = section.text(`${name}_file`);
  return path === undefined ? inline : readFile(path);
}

function names(section: Section, key: string, meanings: Record<string, string>): string[] {
  return (section.list(key) ?? []).map((name) => section.translate(key, name, meanings));
}

function checkClientSettings(section: Section, { clients, clientCa, allowedSans }: TlsSettings): void {
  if (clientCa !== undefined && !clients.request) {
    throw section.problem('client_ca_file', 'has no effect until client_auth_type is set');
  }
  // Go would fall back on the system's authorities, and so let in anyone who holds a public certificate.
  if (clients.verify && clientCa === undefined) {
    throw section.problem('client_auth_type', 'verifies clients, so it needs client_ca_file or client_ca');
  }
  if (allowedSans && !clients.verify) {
    throw section.problem('client_allowed_sans', 'proves nothing unless client_auth_type verifies certificates');
  }
  if (allowedSans?.length === 0) throw section.problem('client_allowed_sans', 'is empty, which would let nobody in');
}

/** Reads `tls_server_config`. Undefined when it is absent or empty. */
export function readTlsSettings(section: Section, readFile: ReadFile): TlsSettings | undefined {
  if (section.keys.length === 0) return undefined;
  const cert = pem(section, 'cert', readFile);
  const key = pem(section, 'key', readFile);
  const ciphers = names(section, 'cipher_suites', CIPHERS);
  const rest = {
    clientCa: pem(section, 'client_ca', readFile),
    clients: section.choice('client_auth_type', CLIENT_POLICIES, 'NoClientCert'),
    allowedSans: section.list('client_allowed_sans'),
    minVersion: section.choice('min_version', VERSIONS, 'TLS12'),
    maxVersion: section.choice('max_version', VERSIONS, 'TLS13'),
    ciphers: ciphers.length > 0 ? ciphers : Object.values(CIPHERS),
    curves: names(section, 'curve_preferences', CURVES),
    preferServerCiphers: section.flag('prefer_server_cipher_suites') ?? true,
  };
  section.refuseOtherKeys();
  if (cert === undefined) throw section.problem('cert_file', 'or cert is missing');
  if (key === undefined) throw section.problem('key_file', 'or key is missing');
  if (rest.minVersion > rest.maxVersion) throw section.problem('min_version', 'is above max_version');
  const settings = { cert, key, ...rest };
  checkClientSettings(section, settings);
  return settings;
}
