import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type, type Static } from '@sinclair/typebox';
import { DataSource } from 'typeorm';
import { Route } from './http/route.js';

const Health = Type.Object({ status: Type.Literal('ok') });

@ApiTags('Server')
@Controller()
export class HealthController {
  constructor(private readonly dataSource: DataSource) {}

  @Get('healthz')
  @Route({ access: 'public', summary: 'Whether the process is alive', returns: Health, unmetered: true })
  alive(): Static<typeof Health> {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Route({ access: 'public', summary: 'Whether the database answers', returns: Health })
  async ready(): Promise<Static<typeof Health>> {
    await this.dataSource.query('SELECT 1');
    return { status: 'ok' };
  }
}
