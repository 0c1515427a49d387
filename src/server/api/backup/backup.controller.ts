import { Controller, Get, Post, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import { DataSource } from 'typeorm';
import { resume } from '../../../domain/history/restore.js';
import { Refusal } from '../../../lib/refusal.js';
import { By } from '../keys/access.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Settings } from '../../../platform/config/settings.js';
import { ADMINS, Route } from '../../http/route.js';
import { sendStream } from '../../http/stream.js';
import { StartupError } from '../../../platform/startup-error.js';
import { backUp } from '../../../store/backup/back-up.js';

const GZIP = 'application/gzip';

const Resumed = Type.Object({ was_held: Type.Boolean() });
export type Resumed = Static<typeof Resumed>;

@ApiTags('Ledger')
@Controller('v1')
export class BackupController {
  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
    private readonly settings: Settings,
  ) {}

  @Get('backup')
  @Route({
    access: ADMINS,
    summary: 'Download a backup',
    description: 'Use `pat-authority backup`, which also checks that the file is whole.',
    produces: [GZIP],
    lane: 'bulk',
  })
  async backup(@Res() reply: FastifyReply): Promise<void> {
    const bytes = await backUp(this.dataSource, this.settings).catch((error: unknown) => {
      // This replica is behind the others, in its release or its master key.
      throw error instanceof StartupError ? new Refusal('conflict', error.message) : error;
    });
    await sendStream(reply.header('cache-control', 'no-store'), GZIP, bytes);
  }

  @Post('resumption')
  @Route({
    access: ADMINS,
    summary: 'Let agents sign again after a restore',
    description: 'First redo the revocations and suspensions that were made after the backup.',
    returns: Resumed,
  })
  async resume(@By() by: string): Promise<Resumed> {
    return { was_held: await this.ledger.run((tx) => resume(tx, by)) };
  }
}
