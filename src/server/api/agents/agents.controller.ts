import { Body, Controller, Delete, Get, Param, Patch, Post, Put, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import type { Precondition } from '../../../domain/kernel/precondition.js';
import { By } from '../keys/access.js';
import { IfMatch, tagged, taggedRead } from '../../http/conditional.js';
import { PageOf, PageQuery, type Page } from '../../http/paging.js';
import { ADMINS, AUDITORS, Route, TAGGED, TAGGED_READ } from '../../http/route.js';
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
    description:
      "`status` and `credit_limit` stay if they are left out. A new key ends the agent's tokens and agreements.",
    returns: AgentView,
    creates: true,
    ...TAGGED,
  })
  async save(
    @Param(Valid) { id }: AgentParams,
    @Body(Valid) body: AgentBody,
    @By() by: string,
    @IfMatch() precondition: Precondition | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AgentView> {
    const { agent, created } = await this.agents.save(id, body, by, precondition);
    if (!agent.self_enrolled) await this.enrolments.settle(agent.key_thumbprint);
    if (created) reply.code(201);
    return tagged(reply, agent);
  }

  @Patch('agents/:id')
  @Route({ access: ADMINS, summary: 'Change some members of an agent', returns: AgentView, ...TAGGED })
  async change(
    @Param(Valid) { id }: AgentParams,
    @Body(Valid) body: AgentPatch,
    @By() by: string,
    @IfMatch() precondition: Precondition | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AgentView> {
    const agent = await this.agents.change(id, body, by, precondition);
    // A request that is left waiting could later be approved with terms that undo these.
    await this.enrolments.settle(agent.key_thumbprint);
    return tagged(reply, agent);
  }

  @Get('agents')
  @Route({ access: AUDITORS, summary: 'List the agents', returns: PageOf(AgentView) })
  list(@Query(Valid) query: AgentsQuery): Promise<Page<AgentView>> {
    return this.agents.list(query);
  }

  @Get('agents/:id')
  @Route({ access: AUDITORS, summary: 'One agent', returns: AgentView, ...TAGGED_READ })
  async one(@Param(Valid) { id }: AgentParams, @Res({ passthrough: true }) reply: FastifyReply): Promise<AgentView> {
    return taggedRead(reply, await this.agents.one(id));
  }

  @Get('enrolments')
  @Route({ access: AUDITORS, summary: 'The agents that await approval', returns: PageOf(EnrolmentView) })
  pending(@Query(Valid) query: PageQuery): Promise<Page<EnrolmentView>> {
    return this.enrolments.list(query);
  }

  @Post('enrolments/:key_thumbprint/approval')
  @Route({
    access: ADMINS,
    summary: 'Approve an id with the key that asked for it',
    description: 'The conditions and the `ETag` are those of the agent.',
    returns: AgentView,
    ...TAGGED,
  })
  async approve(
    @Param('key_thumbprint') thumbprint: string,
    @Body(Valid) body: Approval,
    @By() by: string,
    @IfMatch() precondition: Precondition | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AgentView> {
    return tagged(reply, await this.enrolments.approve(thumbprint, body, by, precondition));
  }

  @Delete('enrolments/:key_thumbprint')
  @Route({ access: ADMINS, summary: 'Reject a pending request', status: 204 })
  reject(@Param('key_thumbprint') thumbprint: string): Promise<void> {
    return this.enrolments.reject(thumbprint);
  }
}
