import { escaped } from '../json/escape.js';

const TOKEN = /"(?:[^"\\]+|\\.)*"|-?\d[\d.eE+-]*|[,:]|\s+/g;

/** Rewrites valid JSON as Python's `json.dumps(json.loads(text))` does, which the UIM guides tell agents to sign. */
export function asPythonWrites(json: string): string {
  return json.replace(TOKEN, (token) => {
    if (token.startsWith('"')) return asciiString(token);
    if (token === ',' || token === ':') return `${token} `;
    return token.trim() && pythonNumber(token);
  });
}

function asciiString(token: string): string {
  return JSON.stringify(JSON.parse(token)).replace(/[^ -~]/g, escaped);
}

// Python keeps integers and floats apart, and writes a float with an exponent below 1e-4 and from 1e16.
function pythonNumber(token: string): string {
  if (/^-?\d+$/.test(token)) return BigInt(token).toString();
  const value = Number(token);
  if (Object.is(value, -0)) return '-0.0';
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e16)) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? value.toFixed(1) : String(value);
}
