import { ValidateBy } from 'class-validator';
import { isPlainObject } from '../../../lib/json/values.js';
import type { ServiceDescription } from '../../../domain/kernel/rows.js';
import { HttpUrl, JsonValue, Nested, Text } from '../../http/fields.js';

const optional = true;

class ServiceInfo {
  @Text(200) name!: string;
  @Text(4000) description!: string;
  @HttpUrl() service_url!: string;
  @HttpUrl({ optional }) service_logo_url?: string;
  @HttpUrl({ optional }) service_terms_of_service_url?: string;
  @HttpUrl({ optional }) service_privacy_policy_url?: string;
}

const isTextByName = (value: unknown): boolean =>
  isPlainObject(value) && Object.values(value).every((text) => typeof text === 'string');

class Compliance {
  @Text(200, { optional, list: 100 }) standards?: string[];

  @JsonValue(8000, { optional })
  @ValidateBy(
    { name: 'isTextByName', validator: { validate: isTextByName } },
    { message: 'must be an object of texts by region' },
  )
  'regional-compliance'?: Record<string, string>;

  @Text(4000, { optional }) notes?: string;
}

export class ServiceBody implements ServiceDescription {
  @Nested(ServiceInfo) 'service-info'!: ServiceInfo;
  @HttpUrl({ optional }) 'uim-license'?: string;
  @Nested(Compliance, { optional }) 'uim-compliance'?: Compliance;
}
