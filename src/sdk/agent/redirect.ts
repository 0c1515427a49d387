/** A request that can be sent more than once. */
export interface Hop {
  url: URL;
  method: string;
  headers: Headers;
  body: Uint8Array | undefined;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const ABOUT_BODY = ['content-encoding', 'content-language', 'content-length', 'content-location', 'content-type'];
const CREDENTIALS = ['authorization', 'cookie', 'proxy-authorization'];

/** Where a response redirects to, by the Fetch Standard's rules. */
export function hopAfter(hop: Hop, { status, headers: answered }: Response): Hop | undefined {
  const location = answered.get('location');
  if (location === null || !REDIRECTS.includes(status) || !URL.canParse(location, hop.url.href)) return undefined;
  const url = new URL(location, hop.url);
  if (!/^https?:$/.test(url.protocol)) return undefined;
  const becomesGet = status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST';
  const headers = new Headers(hop.headers);
  if (url.origin !== hop.url.origin) for (const name of CREDENTIALS) headers.delete(name);
  if (!becomesGet) return { ...hop, url, headers };
  for (const name of ABOUT_BODY) headers.delete(name);
  return { url, method: 'GET', headers, body: undefined };
}
