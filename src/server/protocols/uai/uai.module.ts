import { Module } from '@nestjs/common';
import { DecisionsModule } from '../../api/decisions/decisions.module.js';
import { ExecutionModule } from '../../execution/execution.module.js';
import { KeysModule } from '../../api/keys/keys.module.js';
import { LedgerModule } from '../../ledger/ledger.module.js';
import { TokensModule } from '../../api/tokens/tokens.module.js';
import { Codec } from './codec.service.js';
import { MessageReader } from './message-reader.js';
import { MessageStore } from './message-store.js';
import { Messages } from './messages.service.js';
import { Responses } from './responses.service.js';
import { Tasks } from './tasks.service.js';
import { UaiController } from './uai.controller.js';

@Module({
  imports: [LedgerModule, KeysModule, TokensModule, DecisionsModule, ExecutionModule],
  controllers: [UaiController],
  providers: [Codec, MessageStore, MessageReader, Tasks, Messages, Responses],
})
export class UaiModule {}
