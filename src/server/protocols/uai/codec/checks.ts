/** The checks of a keyed message. Each copes with any shape, so that one run lists every issue. */
import { KindGuard, type TObject } from '@sinclair/typebox';
import { DateTime } from 'luxon';
import { shapeFaults } from '../../../../domain/simulation/shape-faults.js';
import type { Trust } from '../../../../domain/tokens/trust.js';
import { quote } from '../../../../lib/json/parse.js';
import { childPointer } from '../../../../lib/json/pointer.js';
import { isPlainObject } from '../../../../lib/json/values.js';
import { asWarning, error, errorsFrom, type Fields, asFields, type Issue } from './issue.js';
import { BODIES, Envelope, UTC_TIME } from './schemas.js';
import { CHANNELS, type Profile, PROFILES, UNSUPPORTED_PROFILES } from './tables.js';

const MOST_UNKNOWN = 20;

export function envelopeIssues(message: Fields): Issue[] {
  const groups = Object.entries(Envelope.properties).flatMap(([name, schema]) =>
    KindGuard.IsObject(schema) ? unknownFields(schema, message[name], `/${name}`) : [],
  );
  return [...errorsFrom('schema', shapeFaults(Envelope, message)), ...groups];
}

// Only a warning, because our lists of nested fields are known to be incomplete.
function unknownFields(schema: TObject, value: unknown, path: string): Issue[] {
  return Object.keys(asFields(value))
    .filter((name) => !Object.hasOwn(schema.properties, name))
    .slice(0, MOST_UNKNOWN)
    .map((name) => error(childPointer(path, name), 'unknown_field', `${quote(name)} is hashed, but has no effect.`))
    .map(asWarning);
}

const isProfile = (name: string): name is Profile => Object.hasOwn(BODIES, name);

export function bodyIssues({ profile, body }: Fields): Issue[] {
  if (typeof profile !== 'string') return [];
  if (UNSUPPORTED_PROFILES.test(profile)) {
    return [error('/profile', 'capability_not_supported', 'Only the six core profiles are supported.')];
  }
  if (!isProfile(profile)) {
    return [error('/profile', 'unknown_profile', `The profile must be one of ${Object.keys(BODIES).join(', ')}.`)];
  }
  if (!isPlainObject(body)) return [];
  const faults = [...errorsFrom('schema', shapeFaults(BODIES[profile], body, '/body')), ...brokenRules(profile, body)];
  // The other five bodies are our own reading, from which a peer may rightly differ.
  const issues = profile === PROFILES.request ? faults : faults.map(asWarning);
  return [...issues, ...unknownFields(BODIES[profile], body, '/body')];
}

function brokenRules(profile: Profile, { status, task_ref, state, progress = 100 }: Fields): Issue[] {
  if (profile === PROFILES.response && status === 'accepted' && task_ref === undefined) {
    return [error('/body/task_ref', 'schema', 'An accepted response needs a `task_ref`.')];
  }
  if (profile === PROFILES.task && state === 'completed' && progress !== 100) {
    return [error('/body/progress', 'schema', 'The progress of a completed task must be 100.')];
  }
  return [];
}

export function timeIssues({ delivery, provenance }: Fields, now: number): Issue[] {
  const { expires_at } = asFields(delivery);
  const times = { '/delivery/expires_at': expires_at, '/provenance/issued_at': asFields(provenance).issued_at };
  return Object.entries(times).flatMap(([path, text]) => {
    if (typeof text !== 'string' || !UTC_TIME.test(text)) return [];
    const time = DateTime.fromISO(text, { zone: 'utc' });
    if (!time.isValid) return [error(path, 'schema', `There is no such time as ${text}.`)];
    const expired = path === '/delivery/expires_at' && time.toMillis() <= now;
    return expired ? [error(path, 'expired', `The message expired at ${text}.`)] : [];
  });
}

export function trustIssues(message: Fields): Issue[] {
  const trust = asFields(message.trust);
  return Object.entries(CHANNELS).flatMap(([channel, { reference }]) =>
    channel === trust.channel && reference !== undefined && trust[reference] === undefined
      ? [
          asWarning(
            error(`/trust/${reference}`, 'trust_reference', `A ${channel} message should have a \`${reference}\`.`),
          ),
        ]
      : [],
  );
}

export function integrityIssues(integrity: Trust['integrity'], checksum: string): Issue[] {
  const path = '/integrity/checksum';
  if (integrity === 'verified') return [];
  if (integrity === 'mismatch') return [error(path, 'checksum_mismatch', `The message's checksum is ${checksum}.`)];
  const message = 'Only `sha256` over `jcs`, as `sha256:` and 64 lowercase hex digits, can be verified.';
  return [asWarning(error(path, 'checksum_unverifiable', message))];
}
