import type { IncomingMessage } from 'node:http';

/** The requests that came by the Unix socket, or with a password or a verified client certificate. */
export const authenticated = new WeakSet<IncomingMessage>();
