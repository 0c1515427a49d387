import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type, type Static } from '@sinclair/typebox';
import { DataSource } from 'typeorm';
import { databaseTime, refuseSkew } from '../platform/database/clock.js';
import { promptly } from '../platform/database/outage.js';
import { Route } from '../platform/http/route.js';
import { Ledger } from './ledger.js';

const Health = Type.Object({ status: Type.Literal('ok') });

@ApiTags('Server')
@Controller()
export class HealthController {
  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
  ) {}

  @Get('healthz')
  @Route({ access: 'public', summary: 'Whether the process is alive', returns: Health, unmetered: true })
  alive(): Static<typeof Health> {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Route({ access: 'public', summary: 'Whether the ledger answers', returns: Health })
  async ready(): Promise<Static<typeof Health>> {
    const [time] = await promptly(Promise.all([databaseTime(this.dataSource), this.ledger.read(() => undefined)]));
    refuseSkew(Date.now() - time);
    return { status: 'ok' };
  }
}
