import { Module } from '@nestjs/common';
import { LedgerModule } from '../ledger/ledger.module.js';
import { Deadlines } from './deadlines.js';
import { RollUp } from './roll-up.js';
import { Sweep } from './sweep.js';

/** Work that each replica does on a timer, and that no request asks for. */
@Module({ imports: [LedgerModule], providers: [Deadlines, RollUp, Sweep] })
export class JobsModule {}
