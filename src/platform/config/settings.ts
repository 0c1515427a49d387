import type { Algorithm } from '../../lib/jws/keys.js';
import { StartupError } from '../startup-error.js';
import { dataDirOf } from './data-dir.js';
import { listIn, readEnvironment, type Environment } from './environment.js';

export class Settings {
  readonly host: string;
  readonly port: number;
  readonly databaseUrl: string | undefined;
  readonly databasePool: number;
  readonly logLevel: string;
  readonly dataDir: string;
  /** With no slash at its end. */
  readonly issuer: string;
  readonly adminKey: string | undefined;
  readonly masterKey: string | undefined;
  readonly previousMasterKey: string | undefined;
  readonly openEnrolment: boolean;
  /** Seconds. */
  readonly tokenTtl: number;
  readonly tokenAlgorithm: Algorithm;
  readonly publicRate: number;
  readonly trustedProxies: string[];
  /** Seconds. */
  readonly backendTimeout: number;
  /** Paths of PEM files. With them, the listener is HTTPS. */
  readonly tls: { cert: string; key: string } | undefined;
  readonly scheme: 'http' | 'https';

  constructor(variables: NodeJS.ProcessEnv) {
    const env = readEnvironment(variables);
    this.host = env.HOST;
    this.port = Number(env.PORT);
    this.databaseUrl = env.DATABASE_URL;
    this.databasePool = Number(env.PAT_DATABASE_POOL);
    this.logLevel = env.PAT_LOG_LEVEL;
    this.dataDir = dataDirOf(variables);
    this.tls = tlsFilesIn(env);
    this.scheme = this.tls ? 'https' : 'http';
    this.issuer = new URL(env.PAT_ISSUER ?? `${this.scheme}://localhost:${this.port}`).href.replace(/\/+$/, '');
    this.adminKey = env.PAT_ADMIN_KEY;
    this.masterKey = env.PAT_MASTER_KEY;
    this.previousMasterKey = env.PAT_PREVIOUS_MASTER_KEY;
    this.openEnrolment = env.PAT_ENROLMENT === 'open';
    this.tokenTtl = Number(env.PAT_TOKEN_TTL);
    this.tokenAlgorithm = env.PAT_TOKEN_ALG as Algorithm;
    this.publicRate = Number(env.PAT_PUBLIC_RATE);
    this.trustedProxies = listIn(env.PAT_TRUSTED_PROXIES);
    this.backendTimeout = Number(env.PAT_BACKEND_TIMEOUT);
    if (this.databaseUrl && !this.masterKey) {
      throw new StartupError('PAT_MASTER_KEY is required with DATABASE_URL; make one with `openssl rand -base64 32`.');
    }
  }
}

function tlsFilesIn({ PAT_TLS_CERT: cert, PAT_TLS_KEY: key }: Environment): Settings['tls'] {
  if (cert && key) return { cert, key };
  if (cert ?? key) throw new StartupError('Set both PAT_TLS_CERT and PAT_TLS_KEY, or neither.');
  return undefined;
}
