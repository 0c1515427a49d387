import { Body, Controller, Get, Header, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { AgentParams } from '../agents/agents.dto.js';
import { By } from '../keys/access.js';
import { PageOf, type Page } from '../../http/paging.js';
import { ADMINS, AUDITORS, Route } from '../../http/route.js';
import { Valid } from '../../http/valid.pipe.js';
import { Grants } from './grants.service.js';
import { Issuer } from './issuer.service.js';
import {
  AdminTokenBody,
  AgreementView,
  GrantsQuery,
  IssuedToken,
  RevocationBody,
  Revoked,
  TokenView,
} from './tokens.dto.js';

@ApiTags('Tokens')
@Controller('v1')
export class TokensController {
  constructor(
    private readonly issuer: Issuer,
    private readonly grants: Grants,
  ) {}

  @Post('agents/:id/tokens')
  @Route({ access: ADMINS, summary: "Issue a token under an agent's standing agreement", returns: IssuedToken })
  @Header('cache-control', 'no-store')
  issue(@Param(Valid) { id }: AgentParams, @Body(Valid) body: AdminTokenBody, @By() by: string): Promise<IssuedToken> {
    return this.issuer.forAgent(id, body, by);
  }

  @Get('tokens')
  @Route({ access: AUDITORS, summary: 'List tokens', returns: PageOf(TokenView) })
  tokens(@Query(Valid) query: GrantsQuery): Promise<Page<TokenView>> {
    return this.grants.tokens(query);
  }

  @Get('agreements')
  @Route({
    access: AUDITORS,
    summary: 'List agreements',
    description: "Each agent's latest for each version. Its record holds the signed bytes.",
    returns: PageOf(AgreementView),
  })
  agreements(@Query(Valid) query: GrantsQuery): Promise<Page<AgreementView>> {
    return this.grants.agreements(query);
  }

  @Post('revocations')
  @Route({ access: ADMINS, summary: 'End the matching tokens issued so far', returns: Revoked })
  revoke(@Body(Valid) body: RevocationBody, @By() by: string): Promise<Revoked> {
    return this.grants.revoke(body, by);
  }
}
