import { AgentError } from './error.js';
import { ask } from './http.js';

export interface OfferedIntent {
  intent_uid: string;
  intent_name: string;
  description: string;
  input_parameters: { name: string; type: string; required?: boolean; description?: string }[];
  endpoint: string;
  /** The MCP tool that it stands for. */
  tool?: string;
  rate_limit?: string;
  price?: string;
}

export interface Service {
  name: string;
  description: string;
  url: string;
  /** The URL of its authority. */
  issuer: string;
  intents: OfferedIntent[];
  /** The only places to which its tokens are sent. */
  origins: string[];
}

interface AgentsFile {
  'service-info'?: { name: string; description: string; service_url: string };
  'uim-api-execute'?: string;
  intents?: OfferedIntent[];
}

const EXECUTE = '/uim/execute';

/** Reads a service's `agents.json`, given the URL of the service, of its authority or of that file. */
export async function discover(url: string): Promise<Service> {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new AgentError('request', `"${url}" is not a URL. Write it like https://api.example.com.`);
  }
  const base = url.replace(/\/(agents\.json)?$/, '');
  const claimed = await serviceAt(base);
  if (claimed.issuer === base) return claimed;
  // Anyone can name an authority. Only the authority itself says where its tokens may go.
  const service = await serviceAt(claimed.issuer);
  if (service.issuer === claimed.issuer) return service;
  throw new AgentError('service', `${claimed.issuer} names another authority, ${service.issuer}.`);
}

async function serviceAt(base: string): Promise<Service> {
  const file = await ask<AgentsFile | null>(`${base}/agents.json`);
  const { 'service-info': info, 'uim-api-execute': execute, intents } = file ?? {};
  if (!info || !intents || !execute?.endsWith(EXECUTE)) {
    throw new AgentError('service', `${base}/agents.json does not describe a service of pat-authority.`);
  }
  const issuer = execute.slice(0, -EXECUTE.length);
  const addresses = [issuer, info.service_url, ...intents.map(({ endpoint }) => endpoint)];
  const origins = [...new Set(addresses.map((address) => new URL(address).origin))];
  return { name: info.name, description: info.description, url: info.service_url, issuer, intents, origins };
}
