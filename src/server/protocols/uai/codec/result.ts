import { isUtf8 } from 'node:buffer';
import { parseJson } from '../../../../lib/json/parse.js';
import type { BackendResult } from '../../../../store/entities/uai.js';

const JSON_TYPE = /^[^;]*[/+]json\s*(?:;|$)/i;

/** JSON that RFC 8785 would change, such as a 64-bit id, goes as text. */
export function resultOf(status: number, content_type: string | undefined, body: Buffer): BackendResult {
  const head = { status, content_type };
  if (!isUtf8(body) || body.includes(0)) return { ...head, base64: body.toString('base64') };
  const text = body.toString();
  if (!JSON_TYPE.test(content_type ?? '')) return { ...head, text };
  const { value, faults } = parseJson(text);
  return faults.length ? { ...head, text } : { ...head, json: value };
}
