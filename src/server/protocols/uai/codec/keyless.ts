/** The keyless form, in which a field is known by its position. Only the keyed form is validated and hashed. */
import { error, type Fields, type Issue } from './issue.js';
import { ENVELOPE_ORDER, NESTED_ORDER, PROFILES, type Slots } from './tables.js';

const ONLY_REQUESTS = `Only ${PROFILES.request} has a known keyless order. Use the keyed form.`;

export function toKeyed(message: readonly unknown[]): { keyed: Fields; issues: Issue[] } {
  const issues: Issue[] = [];
  const keyed = named(message, ENVELOPE_ORDER, '', issues);
  if (typeof keyed.profile === 'string' && keyed.profile !== PROFILES.request) {
    return { keyed, issues: [error('/profile', 'capability_not_supported', ONLY_REQUESTS)] };
  }
  for (const [name, slots] of Object.entries(NESTED_ORDER)) {
    const values = keyed[name];
    const path = `/${ENVELOPE_ORDER.indexOf(name)}`;
    if (Array.isArray(values)) keyed[name] = named(values, slots, path, issues);
    else if (values !== undefined) issues.push(error(path, 'keyless_shape', `\`${name}\` must be an array.`));
  }
  return { keyed, issues };
}

function named(values: readonly unknown[], slots: Slots, path: string, issues: Issue[]): Fields {
  if (values.length > slots.length) {
    const message = `This array has ${values.length} items, and only ${slots.length} slots are known.`;
    issues.push(error(`${path}/${slots.length}`, 'keyless_overflow', message));
  }
  const fields: Fields = {};
  slots.forEach((name, slot) => {
    const value = values[slot] ?? null;
    if (value === null) return;
    if (name !== null) fields[name] = value;
    else issues.push(error(`${path}/${slot}`, 'keyless_shape', 'This slot is reserved, and must be null.'));
  });
  return fields;
}
