import type { Schemas } from '../../sdk/api/types.js';
import { Api, ONLY_IF_NEW, unlessMissing } from '../api.js';
import { facts, show, type Output } from '../print.js';
import { CommandFailure, mistyped } from '../run.js';

const PATH = '/v1/service';

export async function showService(options: Output): Promise<void> {
  const service = await Api.fromEnvironment().find(PATH);
  if (!service)
    throw new CommandFailure('The service is not described yet. `service set` does that.', { code: 'not_found' });
  show(options, service, linesOf(service));
}

export async function setService(
  options: Output & Partial<Record<'name' | 'description' | 'url' | 'license', string>>,
): Promise<void> {
  const api = Api.fromEnvironment();
  const { before, headers = ONLY_IF_NEW } = (await api.readToChange(PATH).catch(unlessMissing)) ?? {};
  const info = before?.['service-info'];
  const { name = info?.name, description = info?.description, url = info?.service_url } = options;
  if (!name || !description || !url) throw mistyped('A service needs --name, --description and --url.');
  const service = await api.json('put', PATH, {
    headers,
    body: {
      ...before,
      'service-info': { ...info, name, description, service_url: url },
      'uim-license': (options.license ?? before?.['uim-license']) || undefined,
    },
  });
  show(options, service, linesOf(service));
}

const linesOf = ({ 'service-info': info, 'uim-license': license }: Schemas['ServiceBody']): string[] =>
  facts({ Name: info.name, Description: info.description, URL: info.service_url, Licence: license });
