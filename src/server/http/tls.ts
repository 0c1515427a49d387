import { readFileSync } from 'node:fs';
import type { ServerOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import type { Settings } from '../../platform/config/settings.js';
import { messageOf, StartupError } from '../../platform/startup-error.js';

/**
 * Asks for a client certificate but neither requires it nor checks its issuer: it matters only if its key is an
 * agent's registered key. UIM asks for TLS 1.3, which has no renegotiation, so a connection keeps one certificate.
 */
export function tlsOptions(files: NonNullable<Settings['tls']>): ServerOptions {
  try {
    const identity = { cert: readFileSync(files.cert), key: readFileSync(files.key) };
    createSecureContext(identity);
    return { ...identity, minVersion: 'TLSv1.3', requestCert: true, rejectUnauthorized: false };
  } catch (error) {
    throw new StartupError(
      `PAT_TLS_CERT and PAT_TLS_KEY must name PEM files of a certificate and its unencrypted key: ${messageOf(error)}`,
    );
  }
}
