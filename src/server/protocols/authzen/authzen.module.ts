import { Module } from '@nestjs/common';
import { KeysModule } from '../../api/keys/keys.module.js';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { AuthzenController } from './authzen.controller.js';

@Module({ imports: [LedgerModule, KeysModule], controllers: [AuthzenController] })
export class AuthzenModule {}
