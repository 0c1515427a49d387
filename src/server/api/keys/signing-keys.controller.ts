import { Body, Controller, Delete, Get, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type, type Static } from '@sinclair/typebox';
import { currentKey } from '../../../domain/keys/signing-key.js';
import type { SigningKeyRow } from '../../../domain/kernel/rows.js';
import type { View } from '../../../domain/kernel/state.js';
import { DAY, SECOND, timestamp } from '../../../lib/time.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Whole } from '../../http/fields.js';
import { PageOf, type Page } from '../../http/paging.js';
import { ADMINS, AUDITORS, Route } from '../../http/route.js';
import { OneOf, Time } from '../../http/schemas.js';
import { Valid } from '../../http/valid.pipe.js';
import { By } from './access.js';
import { NOTICE, SigningKeys } from './signing-keys.service.js';

class Rotation {
  @Whole(0, DAY / SECOND, {
    optional: true,
    description: `Seconds until the key signs; ${NOTICE / SECOND} by default.`,
  })
  notice?: number;
}

const SigningKeyView = Type.Object({
  kid: Type.String(),
  use: OneOf(['token', 'checkpoint']),
  algorithm: Type.String(),
  status: OneOf(['pending', 'signing', 'retired', 'withdrawn']),
  signs_from: Time,
  record: Type.Integer(),
});
export type SigningKeyView = Static<typeof SigningKeyView>;

function statusOf(view: View, key: SigningKeyRow): SigningKeyView['status'] {
  if (key.revoked_record) return 'withdrawn';
  if (key.signs_from > view.now) return 'pending';
  return currentKey(view, key.use) === key ? 'signing' : 'retired';
}

function viewsOf(view: View): SigningKeyView[] {
  return Array.from(view.state.signingKeys.of().values(), (key) => {
    const { kid, use, algorithm, signs_from, record } = key;
    return { kid, use, algorithm, status: statusOf(view, key), signs_from: timestamp(signs_from), record };
  }).sort((a, b) => a.record - b.record);
}

@ApiTags('Keys')
@Controller('v1/signing-keys')
export class SigningKeysController {
  constructor(
    private readonly ledger: Ledger,
    private readonly signingKeys: SigningKeys,
  ) {}

  @Get()
  @Route({
    access: AUDITORS,
    summary: 'List the keys that sign tokens and checkpoints',
    returns: PageOf(SigningKeyView),
  })
  async list(): Promise<Page<SigningKeyView>> {
    return { items: await this.ledger.read(viewsOf), next: null };
  }

  @Post()
  @Route({
    access: ADMINS,
    summary: 'Rotate the token key',
    description: 'The new key is published now and signs later. Tokens of the old one stay good.',
    status: 201,
    returns: SigningKeyView,
  })
  async rotate(@Body(Valid) { notice }: Rotation, @By() by: string): Promise<SigningKeyView | undefined> {
    const kid = await this.signingKeys.rotate(notice === undefined ? NOTICE : notice * SECOND, by);
    return (await this.ledger.read(viewsOf)).find((key) => key.kid === kid);
  }

  @Delete(':kid')
  @Route({
    access: ADMINS,
    summary: 'Withdraw a leaked token key',
    description: 'Its tokens end from the next call. If it was signing, a new key takes over at once.',
    status: 204,
  })
  withdraw(@Param('kid') kid: string, @By() by: string): Promise<void> {
    return this.signingKeys.withdraw(kid, by);
  }
}
