import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type, type Static } from '@sinclair/typebox';
import { DataSource } from 'typeorm';
import { databaseTime, refuseSkew } from '../../store/database/time.js';
import { withProbeTimeout } from '../../platform/outage.js';
import { Route } from '../http/route.js';
import { Ledger } from '../../store/ledger/ledger.js';

const Health = Type.Object({ status: Type.Literal('ok') });

/** A probe may share its address with a flood, and must not be refused for it. */
const PROBE = { returns: Health, unmetered: true, lane: 'probe' } as const;

@ApiTags('Server')
@Controller()
export class HealthController {
  /** All who ask at one time share one check. */
  private checking: Promise<void> | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
  ) {}

  @Get('healthz')
  @Route({ access: 'public', summary: 'Whether the process is alive', ...PROBE })
  alive(): Static<typeof Health> {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Route({ access: 'public', summary: 'Whether the ledger answers, and takes writes', ...PROBE })
  async ready(): Promise<Static<typeof Health>> {
    await withProbeTimeout((this.checking ??= this.check().finally(() => (this.checking = undefined))));
    return { status: 'ok' };
  }

  private async check(): Promise<void> {
    await this.ledger.checkReady();
    refuseSkew(await databaseTime(this.dataSource).then((time) => Date.now() - time));
  }
}
