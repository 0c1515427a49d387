import { isIP } from 'node:net';
import { IsIn, IsOptional, Matches, ValidateBy, validateSync } from 'class-validator';
import { StartupError } from '../startup-error.js';
import { DEFAULT_DATA_DIR } from './data-dir.js';

export const MAX_TOKEN_TTL = 86_400;

/** What each variable is for. The settings reference is made from it. */
export const PURPOSES = new Map<string | symbol, string>();

const About =
  (purpose: string): PropertyDecorator =>
  (_, name) =>
    void PURPOSES.set(name, purpose);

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

export const listIn = (text: string): string[] => text.match(/[^\s,]+/g) ?? [];

function isNetwork(text: string): boolean {
  const [, address = '', bits = '1'] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  return isIP(address) > 0 && Number(bits) > 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

/** The environment variables, with their defaults. */
export class Environment {
  @Matches(/^[\w.:%-]+$/, { message: 'must be a host name or an IP address' })
  @About('the address to listen on')
  HOST = '127.0.0.1';

  @WholeNumber(1, 65_535)
  @About('the port to listen on')
  PORT = '4000';

  @IsOptional()
  @Matches(/^postgres(ql)?:\/\//, { message: 'must look like postgres://user:password@host:5432/database' })
  @About('PostgreSQL 15 or later, with the encoding UTF8; without it, the store is embedded')
  DATABASE_URL: string | undefined = undefined;

  @About('the embedded database and generated secrets, for their owner alone')
  PAT_DATA_DIR = DEFAULT_DATA_DIR;

  @IsOptional()
  @Satisfies(isPublicUrl, 'must be an http or https URL with no query, such as https://auth.example.com')
  @About(
    'the public URL, by default `http://localhost:$PORT`. It is never taken from a request. Rules that name an earlier one keep matching.',
  )
  PAT_ISSUER: string | undefined = undefined;

  @IsOptional()
  @Matches(/^[!-~]{32,512}$/, { message: 'must be 32 to 512 ASCII characters with no spaces' })
  @About('an admin key of 32 characters or more, which holds while it is set; without it, one is generated')
  PAT_ADMIN_KEY: string | undefined = undefined;

  @IsOptional()
  @MasterKey()
  @About('32 bytes in base64, which encrypt the signing keys; required with `DATABASE_URL`, otherwise generated')
  PAT_MASTER_KEY: string | undefined = undefined;

  @IsOptional()
  @MasterKey()
  @About('the master key that is being replaced, for one start')
  PAT_PREVIOUS_MASTER_KEY: string | undefined = undefined;

  @IsIn(['approval', 'open'], { message: 'must be approval or open' })
  @About('`approval`, or `open` to let any agent in')
  PAT_ENROLMENT = 'approval';

  @WholeNumber(1, MAX_TOKEN_TTL)
  @About("a token's life in seconds, at most 86,400")
  PAT_TOKEN_TTL = '3600';

  @IsIn(['ES256', 'RS256', 'EdDSA'], { message: 'must be ES256, RS256 or EdDSA' })
  @About('`ES256`, `RS256` or `EdDSA`. After a change, the new key is published for ten minutes before it signs.')
  PAT_TOKEN_ALG = 'ES256';

  @WholeNumber(0, 1_000_000)
  @About('requests a second from one address to routes that need no key or token, on each replica; `0` is no limit')
  PAT_PUBLIC_RATE = '200';

  @Satisfies((list) => listIn(list).every(isNetwork), 'must list IP addresses or ranges, such as 10.0.0.0/8,::1')
  @About('addresses or ranges whose `X-Forwarded-For` is believed, with commas between')
  PAT_TRUSTED_PROXIES = '';

  @WholeNumber(1, 300)
  @About('seconds that a backend has to finish its answer, at most 300')
  PAT_BACKEND_TIMEOUT = '30';

  @WholeNumber(1, 1000)
  @About("the most connections that one replica opens to PostgreSQL; above 1, one is the ledger writer's alone")
  PAT_DATABASE_POOL = '10';

  @IsIn(['debug', 'info', 'warn', 'error'], { message: 'must be debug, info, warn or error' })
  @About('`debug` also logs every request; or `info`, `warn`, `error`')
  PAT_LOG_LEVEL = 'info';

  @About('a PEM file that makes the listener, and the default issuer, HTTPS')
  PAT_TLS_CERT: string | undefined = undefined;
  @About("that certificate's private key")
  PAT_TLS_KEY: string | undefined = undefined;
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

export function readEnvironment(variables: NodeJS.ProcessEnv): Environment {
  const env = withDefaults(variables);
  const faults = validateSync(env).map(
    ({ property, constraints = {} }) => `${property} ${Object.values(constraints)[0] ?? ''}.`,
  );
  if (faults.length) throw new StartupError(faults.join(' '));
  return env;
}
