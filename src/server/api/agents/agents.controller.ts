import { Body, Controller, Delete, Get, Param, Patch, Post, Put, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { By } from '../keys/access.js';
import { PageOf, PageQuery, type Page } from '../../http/paging.js';
import { ADMINS, AUDITORS, Route } from '../../http/route.js';
import { Valid } from '../../http/valid.pipe.js';
import { AgentBody, AgentParams, AgentPatch, AgentsQuery, AgentView, Approval, EnrolmentView } from './agents.dto.js';
import { Agents } from './agents.service.js';
import { Enrolments } from './enrolments.service.js';

@ApiTags('Agents')
@Controller('v1')
export class AgentsController {
  constructor(
    private readonly agents: Agents,
    private readonly enrolments: Enrolments,
  ) {}

  @Put('agents/:id')
  @Route({
    access: ADMINS,
    summary: 'Register or replace an agent',
    description: "A new key ends the agent's tokens and agreements.",
    returns: AgentView,
    creates: true,
  })
  async replace(
    @Param(Valid) { id }: AgentParams,
    @Body(Valid) body: AgentBody,
    @By() by: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AgentView> {
    const { agent, created } = await this.agents.replace(id, body, by);
    await this.enrolments.settle(agent.key_thumbprint);
    if (created) reply.code(201);
    return agent;
  }

  @Patch('agents/:id')
  @Route({ access: ADMINS, summary: 'Change some members of an agent', returns: AgentView })
  change(@Param(Valid) { id }: AgentParams, @Body(Valid) body: AgentPatch, @By() by: string): Promise<AgentView> {
    return this.agents.change(id, body, by);
  }

  @Get('agents')
  @Route({ access: AUDITORS, summary: 'List the agents', returns: PageOf(AgentView) })
  list(@Query(Valid) query: AgentsQuery): Promise<Page<AgentView>> {
    return this.agents.list(query);
  }

  @Get('agents/:id')
  @Route({ access: AUDITORS, summary: 'One agent', returns: AgentView })
  one(@Param(Valid) { id }: AgentParams): Promise<AgentView> {
    return this.agents.one(id);
  }

  @Get('enrolments')
  @Route({ access: AUDITORS, summary: 'The agents that await approval', returns: PageOf(EnrolmentView) })
  pending(@Query(Valid) query: PageQuery): Promise<Page<EnrolmentView>> {
    return this.enrolments.list(query);
  }

  @Post('enrolments/:key_thumbprint/approval')
  @Route({ access: ADMINS, summary: 'Approve an id with the key that asked for it', returns: AgentView })
  approve(
    @Param('key_thumbprint') thumbprint: string,
    @Body(Valid) body: Approval,
    @By() by: string,
  ): Promise<AgentView> {
    return this.enrolments.approve(thumbprint, body, by);
  }

  @Delete('enrolments/:key_thumbprint')
  @Route({ access: ADMINS, summary: 'Reject a pending request', status: 204 })
  reject(@Param('key_thumbprint') thumbprint: string): Promise<void> {
    return this.enrolments.reject(thumbprint);
  }
}
