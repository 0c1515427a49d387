import { Controller, Get, Header, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { DEFAULT_POLICY } from '../../../domain/agents/agent.js';
import { nonceSubject } from '../../../domain/history/restore.js';
import { DIGEST_PATTERN } from '../../../lib/digest.js';
import { Refusal } from '../../../lib/refusal.js';
import { nonceMember } from '../../../lib/odrl/signable.js';
import type { State } from '../../../domain/kernel/state.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { PolicyDocuments } from '../../ledger/policy-documents.js';
import { Matching, Text } from '../../http/fields.js';
import { JSON_TEXT } from '../../http/route.js';
import { Valid } from '../../http/valid.pipe.js';
import { PolicyText } from '../../api/policies/policies.dto.js';
import { Issuer } from '../../api/tokens/issuer.service.js';
import { UimRoute } from './uim-route.js';

class PolicyChoice {
  @Matching(DIGEST_PATTERN, 'sha256: and 64 hex digits', { optional: true }) digest?: string;
  @Text(64, { optional: true, description: 'A public policy; `default` if left out.' }) name?: string;
}

@ApiTags('UIM')
@Controller()
export class PolicyController {
  constructor(
    private readonly ledger: Ledger,
    private readonly issuer: Issuer,
    private readonly documents: PolicyDocuments,
  ) {}

  @Get('uim-policy.json')
  @UimRoute({
    access: 'public',
    lane: 'bulk',
    summary: 'The policy to sign as a JWS, with a new nonce',
    returns: PolicyText,
  })
  @Header('content-type', JSON_TEXT)
  @Header('cache-control', 'no-store')
  withUniqueNonce(@Query(Valid) choice: PolicyChoice): Promise<Buffer> {
    return this.serve(choice, 'unique');
  }

  @Get('api/policy')
  @UimRoute({
    access: 'public',
    lane: 'bulk',
    summary: "The policy to sign in any form, with this minute's nonce",
    returns: PolicyText,
  })
  @Header('content-type', JSON_TEXT)
  @Header('cache-control', 'no-store')
  withNonceOfMinute(@Query(Valid) choice: PolicyChoice): Promise<Buffer> {
    return this.serve(choice, 'ofMinute');
  }

  @Get('policies/:digest')
  @UimRoute({ access: 'public', summary: 'One version of a policy, byte for byte', returns: PolicyText })
  @Header('content-type', JSON_TEXT)
  async exact(@Param('digest') digest: string): Promise<Buffer> {
    return (await this.documents.require(digest)).bytes;
  }

  private async serve(choice: PolicyChoice, nonce: 'unique' | 'ofMinute'): Promise<Buffer> {
    const { digest, subject, now } = await this.ledger.read(({ state, now }) => {
      const chosen = choice.digest ?? publicDigest(state, choice.name ?? DEFAULT_POLICY);
      return { digest: chosen, subject: nonceSubject(state, chosen), now };
    });
    const [before, after] = (await this.documents.require(digest)).halves;
    return Buffer.concat([before, Buffer.from(nonceMember(this.issuer.nonces[nonce](subject, now))), after]);
  }
}

function publicDigest(state: State, name: string): string {
  const policy = state.policies.of().get(name);
  if (!policy?.public) throw new Refusal('policy_not_found', `There is no public policy "${name}".`);
  return policy.digest;
}
