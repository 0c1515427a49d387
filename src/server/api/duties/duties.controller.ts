import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { By } from '../keys/access.js';
import { PageOf, type Page } from '../../http/paging.js';
import { ENFORCERS, Route } from '../../http/route.js';
import { Valid } from '../../http/valid.pipe.js';
import { AgentDutyView, DutiesQuery, Fulfilment } from './duties.dto.js';
import { Duties, type AgentDuty } from './duties.service.js';

@ApiTags('Duties')
@Controller('v1/duties')
export class DutiesController {
  constructor(private readonly duties: Duties) {}

  @Get()
  @Route({ access: ['auditor', 'enforcer'], summary: 'List duties', returns: PageOf(AgentDutyView) })
  list(@Query(Valid) query: DutiesQuery): Promise<Page<AgentDuty>> {
    return this.duties.list(query);
  }

  @Post(':id/fulfilments')
  @Route({ access: ENFORCERS, summary: 'Confirm that a duty is met', returns: AgentDutyView })
  confirm(@Param('id') id: string, @Body(Valid) { evidence }: Fulfilment, @By() by: string): Promise<AgentDuty> {
    return this.duties.confirm(id, evidence, by);
  }
}
