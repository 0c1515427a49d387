import { Controller, Get, Header, Param, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { DEFAULT_POLICY } from '../../../domain/agents/agent.js';
import { nonceSubject } from '../../../domain/history/restore.js';
import { DIGEST_PATTERN } from '../../../lib/digest.js';
import { Refusal } from '../../../lib/refusal.js';
import { nonceMember } from '../../../lib/odrl/signable.js';
import { policyUri, signingUrl } from '../../../domain/kernel/ids.js';
import type { View } from '../../../domain/kernel/state.js';
import { versionOnOffer } from '../../../domain/kernel/versions.js';
import { Settings } from '../../../platform/config/settings.js';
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
    private readonly settings: Settings,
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
  withUniqueNonce(
    @Query(Valid) choice: PolicyChoice,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Buffer> {
    return this.serve(choice, 'unique', reply);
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
  withNonceOfMinute(
    @Query(Valid) choice: PolicyChoice,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Buffer> {
    return this.serve(choice, 'ofMinute', reply);
  }

  @Get('policies/:digest')
  @UimRoute({ access: 'public', summary: 'One version of a policy, byte for byte', returns: PolicyText })
  @Header('content-type', JSON_TEXT)
  async exact(@Param('digest') digest: string): Promise<Buffer> {
    return (await this.documents.require(digest)).bytes;
  }

  private async serve(choice: PolicyChoice, nonce: 'unique' | 'ofMinute', reply: FastifyReply): Promise<Buffer> {
    const { digest, pending, subject, now } = await this.ledger.read((view) => {
      const chosen: Chosen = choice.digest ? { digest: choice.digest } : byName(view, choice.name ?? DEFAULT_POLICY);
      return { ...chosen, subject: nonceSubject(view.state, chosen.digest), now: view.now };
    });
    const [before, after] = (await this.documents.require(digest)).halves;
    const { issuer } = this.settings;
    const successor = pending ? `, <${signingUrl(issuer, pending)}>; rel="successor-version"` : '';
    reply.header('link', `<${policyUri(issuer, digest)}>; rel="canonical"${successor}`);
    return Buffer.concat([before, Buffer.from(nonceMember(this.issuer.nonces[nonce](subject, now))), after]);
  }
}

/** The digests of the version to serve, and of one that is to follow it. */
interface Chosen {
  digest: string;
  pending?: string;
}

function byName(view: View, name: string): Chosen {
  const policy = view.state.policies.of().get(name);
  if (!policy?.public) throw new Refusal('policy_not_found', `There is no public policy "${name}".`);
  const { version, digest } = versionOnOffer(view, policy);
  return { digest, pending: version === policy.version ? undefined : policy.digest };
}
