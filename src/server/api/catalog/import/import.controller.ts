import { Body, Controller, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type } from '@sinclair/typebox';
import { LARGEST_DOCUMENT, MOST_INTENTS } from '../../../../domain/catalog/import/draft.js';
import { By } from '../../keys/access.js';
import type { Sender } from '../../../../platform/fairness/sender.js';
import { ADMINS, Route } from '../../../http/route.js';
import { From } from '../../../http/sender.js';
import { Valid } from '../../../http/valid.pipe.js';
import { ImportAnswer, ImportQuery } from './import.dto.js';
import { Importer, type ImportReport } from './importer.service.js';

@ApiTags('Catalog')
@Controller('v1')
export class ImportController {
  constructor(private readonly importer: Importer) {}

  @Post('intents/import')
  @Route({
    access: ADMINS,
    summary: 'Import intents from an OpenAPI 3 document or an agents.json',
    description:
      `The body is the document, in JSON or YAML, of at most ${LARGEST_DOCUMENT / 2 ** 20} MiB and ${MOST_INTENTS} operations. ` +
      'What cannot be an intent is listed in `skipped`, and the rest is stored in one commit. No intent is removed.',
    body: Type.String(),
    textBody: true,
    bodyLimit: LARGEST_DOCUMENT,
    returns: ImportAnswer,
    lane: 'bulk',
  })
  import(
    @Body() text: string | undefined,
    @Query(Valid) query: ImportQuery,
    @By() by: string,
    @From() sender: Sender,
  ): Promise<ImportReport> {
    return this.importer.import(text ?? '', query, by, sender);
  }
}
