import { Body, Controller, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { AgentParams } from '../agents/agents.dto.js';
import { requireAgent } from '../../../domain/agents/agent.js';
import { openAgreements } from '../../../domain/tokens/reissue.js';
import { By } from '../keys/access.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Settings } from '../../../platform/config/settings.js';
import { inTurns } from '../../../platform/fairness/turns.js';
import { CSV, sendsCsv, wantsCsv } from '../../http/csv.js';
import { ADMINS, AUDITORS, Route } from '../../http/route.js';
import { Valid } from '../../http/valid.pipe.js';
import { PaymentBody, PaymentView, Statement, StatementLine, StatementQuery, Usage } from './billing.dto.js';
import { Billing } from './billing.service.js';
import { usageOf } from './usage.js';

const COLUMNS = ['agent_id', ...Object.keys(StatementLine.properties)];

@ApiTags('Billing')
@Controller('v1')
export class BillingController {
  constructor(
    private readonly billing: Billing,
    private readonly ledger: Ledger,
    private readonly settings: Settings,
  ) {}

  @Post('agents/:id/payments')
  @Route({ access: ADMINS, summary: 'Record a payment', returns: PaymentView })
  pay(@Param(Valid) { id }: AgentParams, @Body(Valid) payment: PaymentBody, @By() by: string): Promise<PaymentView> {
    return this.billing.pay(id, payment, by);
  }

  @Get('agents/:id/usage')
  @Route({ access: AUDITORS, summary: "An agent's limits, balances and duties", returns: Usage })
  async usage(@Param(Valid) { id }: AgentParams): Promise<Usage> {
    const steps = await this.ledger.read((view) => {
      const agent = requireAgent(view.state, id);
      return usageOf(view, agent, openAgreements(view, agent), this.settings.issuer);
    });
    return inTurns(steps);
  }

  @Get('statements')
  @Route({
    access: AUDITORS,
    summary: "An agent's charges and credits in a period",
    description: 'One line for each day, intent and price. The CSV form holds the lines.',
    returns: Statement,
    produces: [CSV],
  })
  async statement(
    @Query(Valid) query: StatementQuery,
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Statement | Buffer> {
    const statement = await this.billing.statement(query);
    if (!wantsCsv(request)) return statement;
    return sendsCsv(
      reply,
      COLUMNS,
      statement.lines.map((line) => ({ agent_id: query.agent_id, ...line })),
    );
  }
}
