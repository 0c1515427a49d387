import { Body, Controller, Delete, Get, Param, Put, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import { Refusal } from '../../../lib/refusal.js';
import type { Precondition } from '../../../domain/kernel/precondition.js';
import type { Intent, ServiceDescription } from '../../../domain/kernel/rows.js';
import { By } from '../keys/access.js';
import { IfMatch, tagged, taggedRead } from '../../http/conditional.js';
import { PageOf, PageQuery, type Page } from '../../http/paging.js';
import { ADMINS, AUDITORS, Route, TAGGED, TAGGED_READ } from '../../http/route.js';
import { Like } from '../../http/schemas.js';
import { Valid } from '../../http/valid.pipe.js';
import { Catalog } from './catalog.service.js';
import { IntentBody, IntentParams } from './intent.dto.js';
import { ServiceBody } from './service.dto.js';
import { Tools } from './intent.dto.js';

const SavedIntent = Type.Intersect([
  Like(IntentBody),
  Type.Object({ warnings: Type.Optional(Type.Array(Type.String())) }),
]);

@ApiTags('Catalog')
@Controller('v1')
export class CatalogController {
  constructor(private readonly catalog: Catalog) {}

  @Put('service')
  @Route({ access: ADMINS, summary: 'Describe the service', returns: Like(ServiceBody), ...TAGGED })
  async describe(
    @Body(Valid) description: ServiceBody,
    @By() by: string,
    @IfMatch() precondition: Precondition | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<ServiceDescription> {
    await this.catalog.describe(description, by, precondition);
    return tagged(reply, description);
  }

  @Get('service')
  @Route({ access: AUDITORS, summary: "The service's description", returns: Like(ServiceBody), ...TAGGED_READ })
  async description(@Res({ passthrough: true }) reply: FastifyReply): Promise<ServiceDescription> {
    const description = await this.catalog.description();
    if (!description) throw new Refusal('not_found', 'The service is not described yet. PUT /v1/service first.');
    return taggedRead(reply, description);
  }

  @Put('intents/:uid')
  @Route({
    access: ADMINS,
    summary: 'Register or replace an intent',

    returns: SavedIntent,
    creates: true,
    ...TAGGED,
  })
  async save(
    @Param(Valid) { uid }: IntentParams,
    @Body(Valid) body: IntentBody,
    @By() by: string,
    @IfMatch() precondition: Precondition | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Intent & { warnings?: string[] }> {
    const { intent, created, warnings } = await this.catalog.save(uid, body, by, precondition);
    if (created) reply.code(201);
    tagged(reply, intent);
    return warnings.length ? { ...intent, warnings } : intent;
  }

  @Get('intents')
  @Route({ access: AUDITORS, summary: 'List the intents', returns: PageOf(Like(IntentBody)) })
  list(@Query(Valid) query: PageQuery): Promise<Page<Intent>> {
    return this.catalog.intents(query);
  }

  @Get('intents/:uid')
  @Route({ access: AUDITORS, summary: 'One intent', returns: Like(IntentBody), ...TAGGED_READ })
  async one(@Param('uid') uid: string, @Res({ passthrough: true }) reply: FastifyReply): Promise<Intent> {
    return taggedRead(reply, await this.catalog.intent(uid));
  }

  @Get('tools')
  @Route({ access: ['enforcer', 'auditor'], summary: 'The intents that stand for MCP tools', returns: Tools })
  tools(): Promise<Tools> {
    return this.catalog.tools();
  }

  @Delete('intents/:uid')
  @Route({ access: ADMINS, summary: 'Remove an intent', status: 204, conditional: true })
  remove(
    @Param('uid') uid: string,
    @By() by: string,
    @IfMatch() precondition: Precondition | undefined,
  ): Promise<void> {
    return this.catalog.remove(uid, by, precondition);
  }
}
