import { Body, Controller, Get, Header, Param, Post, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Usage } from '../../api/billing/billing.dto.js';
import { usageOf } from '../../api/billing/usage.js';
import { dutyView, type DutyView, fulfilDuty } from '../../../domain/duties/duty.js';
import { MAX_POLICY_BYTES } from '../../../lib/odrl/read/read-policy.js';
import { DutySchema } from '../../api/decisions/decisions.dto.js';
import { Fulfilment } from '../../api/duties/duties.dto.js';
import { arrivalOf } from '../../execution/arrival.js';
import { bearerOf } from '../../api/keys/access.js';
import { Settings } from '../../../platform/config/settings.js';
import { inTurns } from '../../../platform/fairness/turns.js';
import { senderOf } from '../../http/sender.js';
import { Valid } from '../../http/valid.pipe.js';
import { Issuer } from '../../api/tokens/issuer.service.js';
import { Pats } from '../../api/tokens/pats.service.js';
import { IssuedToken, TokenRequest } from '../../api/tokens/tokens.dto.js';
import { UimRoute } from './uim-route.js';

@ApiTags('UIM')
@Controller()
export class PatController {
  constructor(
    private readonly issuer: Issuer,
    private readonly pats: Pats,
    private readonly settings: Settings,
  ) {}

  @Post(['pat/issue', 'api/pat/issue'])
  @UimRoute({
    access: 'public',
    summary: 'Exchange a signed policy for a PAT',
    body: TokenRequest,
    // A JWS holds the whole policy, in base64url and perhaps with its non-ASCII characters escaped.
    bodyLimit: 2 * MAX_POLICY_BYTES,
    bodyLimitNow: ({ server }) => server.largestTokenRequest(),
    mostValues: 1000,
    returns: IssuedToken,
    direct: true,
  })
  issue(request: FastifyRequest<{ Body: TokenRequest }>, reply: FastifyReply): Promise<IssuedToken> {
    reply.header('cache-control', 'no-store');
    return this.issuer.forSignedPolicy(request.body, senderOf(request), arrivalOf(request));
  }

  @Post('pat/renew')
  @UimRoute({
    access: 'agent',
    summary: 'Renew a PAT',
    description: 'A token is renewed once. A second renewal revokes its whole chain.',
    returns: IssuedToken,
  })
  @Header('cache-control', 'no-store')
  renew(@Req() request: FastifyRequest): Promise<IssuedToken> {
    return this.issuer.renew(bearerOf(request), arrivalOf(request));
  }

  @Get('pat/usage')
  @UimRoute({
    access: 'agent',
    summary: 'Limits, charges, duties, and the policies that the agent may sign',
    returns: Usage,
  })
  async usage(@Req() request: FastifyRequest): Promise<Usage> {
    const steps = await this.pats.asHolder(bearerOf(request), (view, token) =>
      usageOf(view, view.state.agents.require(token.agent_id), [token], this.settings.issuer),
    );
    return inTurns(steps);
  }

  @Post('pat/duties/:id')
  @UimRoute({ access: 'agent', summary: 'Declare that a duty is met', returns: DutySchema })
  declare(
    @Param('id') id: string,
    @Body(Valid) { evidence }: Fulfilment,
    @Req() request: FastifyRequest,
  ): Promise<DutyView> {
    return this.pats.asHolder(bearerOf(request), (tx, { agent_id }) =>
      dutyView(fulfilDuty(tx, agent_id, id, evidence)),
    );
  }
}
