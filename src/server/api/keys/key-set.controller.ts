import { Controller, Get, Header } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Type, type Static } from '@sinclair/typebox';
import { keysFor } from '../../../domain/keys/signing-key.js';
import { SECOND } from '../../../lib/time.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Route } from '../../http/route.js';
import { AnyObject } from '../../http/schemas.js';
import { KEY_SET_LIFETIME } from './signing-keys.service.js';

const KeySet = Type.Object({ keys: Type.Array(AnyObject) });

@ApiTags('Keys')
@Controller()
export class KeySetController {
  constructor(private readonly ledger: Ledger) {}

  @Get('.well-known/jwks.json')
  @Route({ access: 'public', lane: 'bulk', summary: 'The public keys that sign PATs', returns: KeySet })
  @Header('cache-control', `max-age=${KEY_SET_LIFETIME / SECOND}`)
  async keySet(): Promise<Static<typeof KeySet>> {
    const keys = await this.ledger.read(({ state }) => keysFor(state, 'token'));
    return { keys: keys.map(({ jwk, kid, algorithm }) => ({ ...jwk, kid, alg: algorithm, use: 'sig' })) };
  }
}
