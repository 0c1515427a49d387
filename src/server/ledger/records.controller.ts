import { Controller, Get, Header, Param, Query, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { writePostings } from '../../domain/kernel/postings.js';
import type { Recorded } from '../../domain/kernel/record.js';
import { postingsOf, summaryOf } from '../../domain/records/registry.js';
import { trustTags } from '../../store/ledger/search-columns.js';
import { CSV, sendsCsv, wantsCsv } from '../http/csv.js';
import { mapPage, type Page, PageOf } from '../http/paging.js';
import { AUDITORS, JSON_TEXT, Route } from '../http/route.js';
import { Valid } from '../http/valid.pipe.js';
import { RecordSearch } from './record-search.service.js';
import { RecordParams, RecordsQuery, RecordView } from './records.dto.js';
import { Records } from './records.service.js';

const COLUMNS = [
  'index',
  'time',
  'kind',
  'agent_id',
  'jti',
  'intent_uid',
  'allowed',
  'code',
  'reason',
  'money',
  'trust',
  'by',
];

@ApiTags('Ledger')
@Controller('v1/records')
export class RecordsController {
  constructor(
    private readonly records: Records,
    private readonly finder: RecordSearch,
  ) {}

  @Get()
  @Route({
    access: AUDITORS,
    summary: 'Search the records',
    description: 'As CSV, the cursor of the next page is in the `X-Next` header.',
    returns: PageOf(RecordView),
    produces: [CSV],
  })
  async search(
    @Query(Valid) query: RecordsQuery,
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Page<Recorded> | Buffer> {
    const page = await this.finder.search(query);
    if (!wantsCsv(request))
      return query.summary ? mapPage(page, (record) => ({ ...record, summary: summaryOf(record) })) : page;
    if (page.next !== null) reply.header('x-next', page.next);
    return sendsCsv(reply, COLUMNS, page.items.map(asCsvRow));
  }

  @Get(':index')
  @Route({ access: AUDITORS, summary: 'One record, byte for byte', returns: RecordView })
  @Header('content-type', JSON_TEXT)
  one(@Param(Valid) { index }: RecordParams): Promise<string> {
    return this.records.textAt(index);
  }
}

function asCsvRow(record: Recorded): object {
  const reasons = record.kind === 'decision' ? { reason: record.reasons?.map(({ message }) => message).join(' ') } : {};
  return {
    ...record,
    ...reasons,
    trust: 'trust' in record ? trustTags(record.trust) : undefined,
    money: writePostings(postingsOf(record)),
  };
}
