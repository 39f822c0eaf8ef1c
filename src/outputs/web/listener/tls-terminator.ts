import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { Socket } from 'node:net';
import { createServer, type Server, type TlsOptions, type TLSSocket } from 'node:tls';
import { canonicalIp } from '../../../lib/ip.ts';
import type { TlsSettings } from './tls-settings.ts';

/** Node writes a name as a JSON string when it holds a comma or a quote, so that it cannot pass for two names. */
const ALTERNATIVE_NAME = /(?:^|, )([^:,]+):("(?:[^"\\]|\\.)*"|[^,]*)/gy;
const NAME_KINDS = new Set(['DNS', 'email', 'IP Address', 'URI']);

function alternativeNames(certificate: X509Certificate): string[] {
  return [...(certificate.subjectAltName ?? '').matchAll(ALTERNATIVE_NAME)]
    .filter(([, kind = '']) => NAME_KINDS.has(kind))
    .map(([, , name = '']) => (name.startsWith('"') ? (JSON.parse(name) as string) : name));
}

function isWelcome(socket: TLSSocket, { clients, allowedSans }: TlsSettings): boolean {
  const certificate = socket.getPeerX509Certificate();
  if (!certificate) return !clients.require && !allowedSans;
  if (clients.verify && !socket.authorized) return false;
  if (!allowedSans) return true;
  const spelling = (name: string): string => canonicalIp(name) ?? name;
  const allowed = allowedSans.map(spelling);
  return alternativeNames(certificate).some((name) => allowed.includes(spelling(name)));
}

function parsed<T>(parse: () => T, problem: string): T {
  try {
    return parse();
  } catch {
    throw new Error(`tls_server_config: ${problem}`);
  }
}

/** OpenSSL's own errors do not say which file is at fault, and it takes a bad authority without a word. */
function checkKeyMaterial({ cert, key, clientCa }: TlsSettings): void {
  const certificate = parsed(() => new X509Certificate(cert), 'the certificate is not in PEM form');
  const privateKey = parsed(() => createPrivateKey(key), 'the key is not an unencrypted key in PEM form');
  if (!certificate.checkPrivateKey(privateKey)) {
    throw new Error('tls_server_config: the key does not belong to the certificate');
  }
  if (clientCa !== undefined) parsed(() => new X509Certificate(clientCa), 'the client CA is not in PEM form');
}

/** Shakes hands under one set of TLS settings, and hands on the connections of the clients that they allow. */
export class TlsTerminator {
  private readonly server: Server;

  constructor(
    readonly settings: TlsSettings,
    onSecure: (socket: TLSSocket) => void,
  ) {
    checkKeyMaterial(settings);
    const options: TlsOptions & { allowPartialTrustChain: boolean } = {
      cert: settings.cert,
      key: settings.key,
      ca: settings.clientCa,
      // As in Go, an intermediate authority may be the one that is trusted.
      allowPartialTrustChain: true,
      requestCert: settings.clients.request,
      rejectUnauthorized: settings.clients.require && settings.clients.verify,
      minVersion: settings.minVersion,
      maxVersion: settings.maxVersion,
      ciphers: settings.ciphers.join(':'),
      ecdhCurve: settings.curves.join(':') || 'auto',
      honorCipherOrder: settings.preferServerCiphers,
      ALPNProtocols: ['http/1.1'],
    };
    this.server = createServer(options, (socket) => {
      socket.disableRenegotiation();
      if (isWelcome(socket, settings)) onSecure(socket);
      else socket.destroy();
    });
  }

  accept(socket: Socket): void {
    this.server.emit('connection', socket);
  }
}
