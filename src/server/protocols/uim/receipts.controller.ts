import { Controller, Get, Header, Param, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { In } from 'typeorm';
import { KINDS_THAT_AGENTS_SEE } from '../../../domain/records/registry.js';
import { Proofs } from '../../api/audit/proofs.service.js';
import { bearerOf } from '../../api/keys/access.js';
import { Pats } from '../../api/tokens/pats.service.js';
import { JSON_TEXT, PLAIN_TEXT } from '../../http/route.js';
import { Valid } from '../../http/valid.pipe.js';
import { RecordParams, RecordView } from '../../ledger/records.dto.js';
import { Records } from '../../ledger/records.service.js';
import { UimRoute } from './uim-route.js';

@ApiTags('UIM')
@Controller('pat')
export class ReceiptsController {
  constructor(
    private readonly pats: Pats,
    private readonly records: Records,
    private readonly proofs: Proofs,
  ) {}

  @Get('records/:index')
  @UimRoute({ access: 'agent', summary: "One of the agent's own records, byte for byte", returns: RecordView })
  @Header('content-type', JSON_TEXT)
  async record(@Param(Valid) { index }: RecordParams, @Req() request: FastifyRequest): Promise<string> {
    await this.requireOwn(request, index);
    return this.records.textAt(index);
  }

  @Get('records/:index/proof')
  @UimRoute({ access: 'agent', summary: "The receipt of one of the agent's own records", produces: [PLAIN_TEXT] })
  async receipt(@Param(Valid) { index }: RecordParams, @Req() request: FastifyRequest): Promise<string> {
    await this.requireOwn(request, index);
    return this.proofs.receipt(index);
  }

  @Get('ledger/key')
  @UimRoute({ access: 'agent', summary: 'The key that verifies receipts', produces: [PLAIN_TEXT] })
  async key(@Req() request: FastifyRequest): Promise<string> {
    await this.holderOf(request);
    return this.proofs.verifierKey();
  }

  private async requireOwn(request: FastifyRequest, index: number): Promise<void> {
    await this.records.timeOf(index, { agent_id: await this.holderOf(request), kind: In(KINDS_THAT_AGENTS_SEE) });
  }

  private holderOf(request: FastifyRequest): Promise<string> {
    return this.pats.asHolder(bearerOf(request), (_, { agent_id }) => agent_id);
  }
}
