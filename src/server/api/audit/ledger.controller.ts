import { Body, Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { DataSource } from 'typeorm';
import { checkpointLine } from '../../../domain/audit/export-format.js';
import { API_KEY_ROLES } from '../../../domain/kernel/rows.js';
import { By } from '../keys/access.js';
import { RecordParams } from '../../ledger/records.dto.js';
import { ADMINS, AUDITORS, JSON_TEXT, PLAIN_TEXT, Route } from '../../http/route.js';
import { sendStream } from '../../http/stream.js';
import { Valid } from '../../http/valid.pipe.js';
import { Consistency, ConsistencyQuery, MOST_KEPT, PruneBody, Pruned, SizeQuery, StateDumpView } from './audit.dto.js';
import { Proofs } from './proofs.service.js';
import { recordLines } from '../../../store/ledger/record-lines.js';
import { Retention } from './retention.service.js';
import { dumpState } from '../../../store/ledger/state-dump.js';

const JSON_LINES = 'application/jsonl';

@ApiTags('Ledger')
@Controller('v1')
export class LedgerController {
  constructor(
    private readonly proofs: Proofs,
    private readonly retention: Retention,
    private readonly dataSource: DataSource,
  ) {}

  @Get('ledger/key')
  @Route({ access: API_KEY_ROLES, summary: 'The key that verifies checkpoints', produces: [PLAIN_TEXT] })
  key(): Promise<string> {
    return this.proofs.verifierKey();
  }

  @Get('ledger/checkpoint')
  @Route({ access: API_KEY_ROLES, summary: 'A signed C2SP checkpoint', produces: [PLAIN_TEXT] })
  async checkpoint(@Query(Valid) { size }: SizeQuery): Promise<string> {
    return this.proofs.checkpointAt(await this.proofs.sizeUpTo(size, '/size'));
  }

  @Get('ledger/consistency')
  @Route({ access: AUDITORS, summary: 'Proof that the ledger only grew between two sizes', returns: Consistency })
  async consistency(@Query(Valid) query: ConsistencyQuery): Promise<Consistency> {
    const to = await this.proofs.sizeUpTo(query.to, '/to');
    const proof = (await this.proofs.consistency(query.from, to)).map((hash) => hash.toString('base64'));
    return { from: query.from, to, proof, checkpoint: await this.proofs.checkpointAt(to) };
  }

  @Get('records/:index/proof')
  @Route({ access: AUDITORS, summary: "A record's receipt: a C2SP tlog-proof", produces: [PLAIN_TEXT] })
  receipt(@Param(Valid) { index }: RecordParams): Promise<string> {
    return this.proofs.receipt(index);
  }

  @Get('ledger/export')
  @Route({
    access: AUDITORS,
    summary: 'Export the ledger',
    description: 'One record a line. The last line is the checkpoint, so a download that is cut off never verifies.',
    produces: [JSON_LINES],
    lane: 'bulk',
  })
  async export(@Query(Valid) query: SizeQuery, @Res() reply: FastifyReply): Promise<void> {
    const size = await this.proofs.sizeUpTo(query.size, '/size');
    const checkpoint = await this.proofs.checkpointAt(size);
    const records = recordLines(this.dataSource, { start: 0, end: size, form: 'export' });
    async function* lines(): AsyncGenerator<string> {
      yield* records;
      yield `${checkpointLine(checkpoint)}\n`;
    }
    reply.header('content-disposition', `attachment; filename="ledger-${size}.jsonl"`);
    await sendStream(reply, JSON_LINES, lines());
  }

  @Get('ledger/state')
  @Route({
    access: AUDITORS,
    summary: 'The tables that the records build',
    description: '`pat-authority check` compares them with a replay. Their form follows the schema, and may change.',
    returns: StateDumpView,
    lane: 'bulk',
  })
  state(@Res() reply: FastifyReply): Promise<void> {
    return sendStream(reply, JSON_TEXT, dumpState(this.dataSource));
  }

  @Post('ledger/prunings')
  @Route({
    access: ADMINS,
    summary: 'Drop the bodies of archived decisions',
    description: 'Use `pat-authority prune`, which first writes and verifies the archive.',
    bodyLimit: 32 * 1024 * 1024,
    mostValues: MOST_KEPT + 10,
    returns: Pruned,
  })
  prune(@Body(Valid) body: PruneBody, @By() by: string): Promise<Pruned> {
    return this.retention.prune(body, by);
  }
}
