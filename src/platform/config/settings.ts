import { isIP } from 'node:net';
import { IsIn, IsOptional, Matches, ValidateBy, validateSync } from 'class-validator';
import type { Algorithm } from '../../core/signing/public-key.js';
import { StartupError } from '../startup-error.js';
import { dataDirOf } from './data-dir.js';

export const MAX_TOKEN_TTL = 86_400;

function Satisfies(test: (value: string) => boolean, message: string): PropertyDecorator {
  return ValidateBy({ name: 'satisfies', validator: { validate: test } }, { message });
}

function WholeNumber(least: number, most: number): PropertyDecorator {
  const test = (value: string): boolean => /^\d+$/.test(value) && Number(value) >= least && Number(value) <= most;
  return Satisfies(test, `must be a whole number from ${least} to ${most}`);
}

const MasterKey = (): PropertyDecorator =>
  Matches(/^[\w+/-]{43}=?$/, { message: 'must be 32 bytes in base64; make one with `openssl rand -base64 32`' });

function isPublicUrl(value: string): boolean {
  const url = URL.parse(value);
  return !!url && /^https?:$/.test(url.protocol) && !(url.username || url.password) && !/[?#]/.test(value);
}

const listIn = (text: string): string[] => text.match(/[^\s,]+/g) ?? [];

function isNetwork(text: string): boolean {
  const [, address = '', bits = '1'] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  return isIP(address) > 0 && Number(bits) > 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

/** The environment variables, with their defaults. */
class Environment {
  @Matches(/^[\w.:%-]+$/, { message: 'must be a host name or an IP address' })
  HOST = '127.0.0.1';

  @WholeNumber(1, 65_535)
  PORT = '4000';

  @IsOptional()
  @Matches(/^postgres(ql)?:\/\//, { message: 'must look like postgres://user:password@host:5432/database' })
  DATABASE_URL: string | undefined = undefined;

  @IsOptional()
  @Satisfies(isPublicUrl, 'must be an http or https URL with no query, such as https://auth.example.com')
  PAT_ISSUER: string | undefined = undefined;

  @IsOptional()
  @Matches(/^[!-~]{32,512}$/, { message: 'must be 32 to 512 ASCII characters with no spaces' })
  PAT_ADMIN_KEY: string | undefined = undefined;

  @IsOptional()
  @MasterKey()
  PAT_MASTER_KEY: string | undefined = undefined;

  @IsOptional()
  @MasterKey()
  PAT_PREVIOUS_MASTER_KEY: string | undefined = undefined;

  @IsIn(['approval', 'open'], { message: 'must be approval or open' })
  PAT_ENROLMENT = 'approval';

  @WholeNumber(1, MAX_TOKEN_TTL)
  PAT_TOKEN_TTL = '3600';

  @IsIn(['ES256', 'RS256', 'EdDSA'], { message: 'must be ES256, RS256 or EdDSA' })
  PAT_TOKEN_ALG = 'ES256';

  @WholeNumber(0, 1_000_000)
  PAT_PUBLIC_RATE = '200';

  @Satisfies((list) => listIn(list).every(isNetwork), 'must list IP addresses or ranges, such as 10.0.0.0/8,::1')
  PAT_TRUSTED_PROXIES = '';

  @WholeNumber(1, 300)
  PAT_BACKEND_TIMEOUT = '30';

  PAT_TLS_CERT: string | undefined = undefined;
  PAT_TLS_KEY: string | undefined = undefined;
}

export class Settings {
  readonly host: string;
  readonly port: number;
  readonly databaseUrl: string | undefined;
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

function withDefaults(variables: NodeJS.ProcessEnv): Environment {
  const env = new Environment();
  for (const name of Object.keys(env) as (keyof Environment)[]) {
    // Compose passes an unset variable as empty, and a file saved on Windows leaves a carriage return.
    const value = variables[name]?.trim();
    if (value) env[name] = value;
  }
  return env;
}

function readEnvironment(variables: NodeJS.ProcessEnv): Environment {
  const env = withDefaults(variables);
  const faults = validateSync(env).map(
    ({ property, constraints = {} }) => `${property} ${Object.values(constraints)[0] ?? ''}.`,
  );
  if (faults.length) throw new StartupError(faults.join(' '));
  return env;
}
