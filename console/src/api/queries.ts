import { keepPreviousData } from '@tanstack/react-query';
import type { ListPage } from '../../../src/sdk/api/paging';
import type { QueryOf } from '../../../src/sdk/api/types';
import { api, client, dataOf } from './client';
import { useWhole } from './paging';
import type { Recorded, RecordSearch } from './types';

/** For data that changes by itself, as agents make calls. */
export const LIVE = { refetchInterval: 15_000 };

export const usePolicies = () => useWhole(['policies'], (query) => client.GET('/v1/policies', { params: { query } }));

export const useIntents = () => useWhole(['intents'], (query) => client.GET('/v1/intents', { params: { query } }));

export function useIntentIds() {
  const query = useIntents();
  return { ...query, data: query.data?.flatMap(({ intent_uid }) => intent_uid ?? []) };
}

export const useApiKeys = () => useWhole(['api-keys'], (query) => client.GET('/v1/api-keys', { params: { query } }));

export const useOverview = (range: QueryOf<'/v1/overview'>['range'] = 'day') =>
  api.useQuery('get', '/v1/overview', { params: { query: { range } } }, { ...LIVE, placeholderData: keepPreviousData });

export const useUsage = (id: string) =>
  api.useQuery('get', '/v1/agents/{id}/usage', { params: { path: { id } } }, LIVE);

export const fetchVerifierKey = () => dataOf(client.GET('/v1/ledger/key', { parseAs: 'text' }));

export const useVersion = (name: string, version: number) =>
  api.useQuery('get', '/v1/policies/{name}/versions/{version}', { params: { path: { name, version } } });

export const findRecords = async (query: RecordSearch) =>
  (await dataOf(client.GET('/v1/records', { params: { query } }))) as unknown as ListPage<Recorded>;
