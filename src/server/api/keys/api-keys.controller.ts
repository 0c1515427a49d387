import { Body, Controller, Delete, Get, Param, Post, Query, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type, type Static } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { DataSource } from 'typeorm';
import { API_KEY_ROLES, type ApiKeyRow, type ApiKeyRole } from '../../../domain/kernel/rows.js';
import { timestamp } from '../../../lib/time.js';
import { Choice, Text } from '../../http/fields.js';
import { mapPage, pageBy, PageOf, PageQuery, type Page } from '../../http/paging.js';
import { ADMINS, AUDITORS, Route } from '../../http/route.js';
import { OneOf, Time } from '../../http/schemas.js';
import { Valid } from '../../http/valid.pipe.js';
import { By } from './access.js';
import { ApiKeys } from './api-keys.service.js';
import { ApiKeyEntity } from '../../../store/entities/keys.js';

class NewApiKey {
  @Text(200, { example: 'Production gateway' }) name!: string;
  @Choice(API_KEY_ROLES) role!: ApiKeyRole;
}

const CallerView = Type.Object({ id: Type.String(), name: Type.String(), role: OneOf(API_KEY_ROLES) });
const ApiKeyView = Type.Object({ ...CallerView.properties, created_at: Time, revoked: Type.Boolean() });
const IssuedKey = Type.Object({ ...ApiKeyView.properties, key: Type.String({ description: 'Shown only here.' }) });

function viewOf({ id, name, role, created_at, revoked_record }: ApiKeyRow): Static<typeof ApiKeyView> {
  return { id, name, role, created_at: timestamp(created_at), revoked: revoked_record > 0 };
}

@ApiTags('Keys')
@Controller('v1/api-keys')
export class ApiKeysController {
  constructor(
    private readonly apiKeys: ApiKeys,
    private readonly dataSource: DataSource,
  ) {}

  @Post()
  @Route({ access: ADMINS, summary: 'Make an API key', status: 201, returns: IssuedKey })
  async create(@Body(Valid) { name, role }: NewApiKey, @By() by: string): Promise<Static<typeof IssuedKey>> {
    const { row, key } = await this.apiKeys.create(name, role, by);
    return { ...viewOf(row), key };
  }

  @Get()
  @Route({ access: AUDITORS, summary: 'List the API keys', returns: PageOf(ApiKeyView) })
  async list(@Query(Valid) query: PageQuery): Promise<Page<Static<typeof ApiKeyView>>> {
    return mapPage(await pageBy(this.dataSource.getRepository(ApiKeyEntity), 'id', query), viewOf);
  }

  @Get('current')
  @Route({ access: API_KEY_ROLES, summary: 'The key that is calling', returns: CallerView })
  current(@Req() { caller: { id, name, role } }: FastifyRequest): Static<typeof CallerView> {
    return { id, name, role };
  }

  @Delete(':id')
  @Route({ access: ADMINS, summary: 'Revoke an API key', status: 204 })
  revoke(@Param('id') id: string, @By() by: string): Promise<void> {
    return this.apiKeys.revoke(id, by);
  }
}
