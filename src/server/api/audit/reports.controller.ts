import { Body, Controller, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { StatementQuery } from '../billing/billing.dto.js';
import { MAX_POLICY_BYTES } from '../../../lib/odrl/read/read-policy.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { CSV, sendsCsv, wantsCsv } from '../../http/csv.js';
import { AUDITORS, Route } from '../../http/route.js';
import { From } from '../../http/sender.js';
import { Valid } from '../../http/valid.pipe.js';
import { PolicyParams } from '../policies/policies.dto.js';
import { DraftBody, DraftView, AdherenceReport } from './audit.dto.js';
import { type DraftAnswer, Drafts } from './draft/drafts.service.js';
import { REPORT_COLUMNS, reportRows } from './report-csv.js';
import { Reports } from './reports.service.js';

@ApiTags('Reports')
@Controller('v1')
export class ReportsController {
  constructor(
    private readonly reports: Reports,
    private readonly drafts: Drafts,
  ) {}

  @Get('reports/adherence')
  @Route({
    access: AUDITORS,
    summary: 'How an agent kept to its terms in a period',
    returns: AdherenceReport,
    produces: [CSV],
  })
  async adherence(
    @Query(Valid) query: StatementQuery,
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AdherenceReport | Buffer> {
    const report = await this.reports.adherence(query);
    return wantsCsv(request) ? sendsCsv(reply, REPORT_COLUMNS, reportRows(report)) : report;
  }

  @Post('policies/:name/replay')
  @Route({
    access: AUDITORS,
    summary: 'The recorded decisions and charges that a draft would have changed',
    body: DraftBody,
    textBody: true,
    bodyLimit: MAX_POLICY_BYTES,
    returns: DraftView,
    lane: 'bulk',
  })
  replay(
    @Param(Valid) { name }: PolicyParams,
    @Body() text: string | undefined,
    @From() sender: Sender,
  ): Promise<DraftAnswer> {
    return this.drafts.replay(name, text ?? '', sender);
  }
}
