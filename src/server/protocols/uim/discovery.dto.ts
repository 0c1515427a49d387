import { Type, type Static } from '@sinclair/typebox';
import type { IntentFilters } from '../../api/catalog/intent-search.service.js';
import { fromQuery, Text, Whole } from '../../http/fields.js';
import { AnyObject } from '../../http/schemas.js';

const optional = true;

export class SearchQuery implements IntentFilters {
  @Text(500, { optional, description: 'Words in the name, tags, category or description.' }) query?: string;
  @Text(500, { optional, description: 'Words in the description.' }) description?: string;
  @Text(200, { optional, description: 'A part of the name.' }) intent_name?: string;
  @Text(200, { optional, description: "A part of the service's name." }) service_name?: string;
  @Text(200, { optional }) uid?: string;
  @Text(200, { optional, description: 'The UID up to its first colon.' }) namespace?: string;
  @Text(1000, { optional, description: 'Separated by commas. An intent must have them all.' }) tags?: string;
  @Whole(1, 1e9, fromQuery) page?: number;
  @Whole(1, 100, { ...fromQuery, description: '10 by default.' }) page_size?: number;
}

export const SearchResult = Type.Object({
  intents: Type.Array(Type.Unsafe<object>(AnyObject)),
  pagination: Type.Object({
    total_results: Type.Integer(),
    total_pages: Type.Integer(),
    current_page: Type.Integer(),
    page_size: Type.Integer(),
  }),
});
export type SearchResult = Static<typeof SearchResult>;

export const DnsRecords = Type.Object({
  records: Type.Array(Type.Object({ name: Type.String(), type: Type.String(), value: Type.String() })),
  zone: Type.String({ description: 'The same, as lines of a zone file.' }),
});
export type DnsRecords = Static<typeof DnsRecords>;
