import { Type } from '@sinclair/typebox';
import type { ImportOptions } from '../../../../domain/catalog/import/draft.js';
import { Flag, fromQuery, Matching } from '../../../http/fields.js';
import { OneOf } from '../../../http/schemas.js';

const optional = true;

export class ImportQuery implements ImportOptions {
  @Flag({ ...fromQuery, description: 'Say what would happen, and store nothing.' }) dry_run?: boolean;

  @Matching('^[a-zA-Z0-9.-]{1,80}$', 'up to 80 letters, digits, dots and hyphens, such as example.com', {
    optional,
    description: "The first part of each UID. By default the server's host, or what an agents.json says.",
  })
  namespace?: string;

  @Matching(
    '^https?://(?:[\\w.-]+|\\[[\\da-fA-F:.]+\\])(?::\\d{1,5})?(?:/[^\\s?#{}]*)?$',
    'an http or https URL with no password or query in it',
    { optional, description: 'Where the API is, in place of what the document says.' },
  )
  server?: string;
}

const source = Type.String({ description: 'Where the document has it.', examples: ['GET /pets'] });
const warnings = Type.Array(Type.String());

const Intents = Type.Array(
  Type.Object({
    intent_uid: Type.String(),
    source,
    endpoint: Type.Optional(Type.Object({ method: Type.String(), url: Type.String(), content_type: Type.String() })),
    warnings,
  }),
);

export const ImportAnswer = Type.Object({
  format: OneOf(['openapi', 'agents.json']),
  dry_run: Type.Boolean(),
  created: Intents,
  changed: Intents,
  unchanged: Intents,
  skipped: Type.Array(Type.Object({ source, reason: Type.String() })),
  warnings,
});
