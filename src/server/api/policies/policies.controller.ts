import { Body, Controller, Get, Param, Patch, Put, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import type { Precondition } from '../../../domain/kernel/precondition.js';
import { MAX_POLICY_BYTES } from '../../../lib/odrl/read/read-policy.js';
import { By } from '../keys/access.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { IfMatch } from '../../http/conditional.js';
import { IndexPageQuery, type Page, PageOf, PageQuery } from '../../http/paging.js';
import { ADMINS, AUDITORS, Route } from '../../http/route.js';
import { From } from '../../http/sender.js';
import { Valid } from '../../http/valid.pipe.js';
import {
  ListedVersion,
  PolicyAgent,
  PolicyAgentsQuery,
  PolicyDetail,
  PolicyParams,
  PolicyText,
  PolicyView,
  Published,
  PublishQuery,
  Signatory,
  VersionDetail,
  VersionEnd,
  VersionParams,
  VersionView,
} from './policies.dto.js';
import { Policies } from './policies.service.js';
import { Publisher } from './publisher.service.js';
import { PolicyAgents } from './policy-agents.service.js';

@ApiTags('Policies')
@Controller('v1/policies')
export class PoliciesController {
  constructor(
    private readonly policies: Policies,
    private readonly publisher: Publisher,
    private readonly policyAgents: PolicyAgents,
  ) {}

  @Put(':name')
  @Route({
    access: ADMINS,
    summary: 'Publish a policy',
    description:
      'Takes the document, or what GET gave. ' +
      'Answers 201 for a new version, 200 if the policy is unchanged or only checked, and 422 with every fault.',
    body: PolicyText,
    textBody: true,
    bodyLimit: MAX_POLICY_BYTES,
    returns: Published,
    lane: 'bulk',
    creates: true,
    etag: true,
    conditional: true,
  })
  async publish(
    @Param(Valid) { name }: PolicyParams,
    @Query(Valid) query: PublishQuery,
    @Body() text: string | undefined,
    @By() by: string,
    @IfMatch() precondition: Precondition | undefined,
    @From() sender: Sender,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Published> {
    const { dry_run, grace, effective_at, reset } = query;
    const options = { dry_run, grace, effective_at, reset, public: query.public, by, precondition };
    const { published, isNew, etag } = await this.publisher.put(name, text ?? '', options, sender);
    if (etag) reply.header('etag', etag);
    if (isNew && !dry_run) reply.code(201);
    return published;
  }

  @Get()
  @Route({ access: AUDITORS, summary: 'List the policies', returns: PageOf(PolicyView) })
  list(@Query(Valid) query: PageQuery): Promise<Page<PolicyView>> {
    return this.policies.list(query);
  }

  @Get(':name')
  @Route({ access: AUDITORS, summary: "A policy's newest version", returns: PolicyDetail, lane: 'bulk', etag: true })
  async current(
    @Param(Valid) { name }: PolicyParams,
    @From() sender: Sender,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<PolicyDetail> {
    const { detail, etag } = await this.policies.current(name, sender);
    reply.header('etag', etag);
    return detail;
  }

  @Get(':name/agents')
  @Route({
    access: AUDITORS,
    summary: 'The agents under a policy, whether each has signed its newest version, and by when it must',
    returns: PageOf(PolicyAgent),
  })
  agents(@Param(Valid) { name }: PolicyParams, @Query(Valid) query: PolicyAgentsQuery): Promise<Page<PolicyAgent>> {
    return this.policyAgents.list(name, query);
  }

  @Get(':name/versions')
  @Route({ access: AUDITORS, summary: "A policy's versions", returns: PageOf(ListedVersion) })
  versions(@Param(Valid) { name }: PolicyParams, @Query(Valid) query: IndexPageQuery): Promise<Page<ListedVersion>> {
    return this.policies.versions(name, query);
  }

  @Get(':name/versions/:version')
  @Route({ access: AUDITORS, summary: 'One version of a policy', returns: VersionDetail, lane: 'bulk' })
  version(@Param(Valid) { name, version }: VersionParams, @From() sender: Sender): Promise<VersionDetail> {
    return this.policies.version(name, version, sender);
  }

  @Patch(':name/versions/:version')
  @Route({
    access: ADMINS,
    summary: "Shorten, extend or end a version's notice",
    description: "`If-Match` takes the policy's `ETag`.",
    returns: VersionView,
    conditional: true,
  })
  moveEnd(
    @Param(Valid) { name, version }: VersionParams,
    @Body(Valid) { ends_at }: VersionEnd,
    @By() by: string,
    @IfMatch() precondition: Precondition | undefined,
  ): Promise<VersionView> {
    return this.policies.moveEnd(name, version, ends_at, { by, precondition });
  }

  @Get(':name/versions/:version/agents')
  @Route({ access: AUDITORS, summary: 'The agents with a standing agreement to a version', returns: PageOf(Signatory) })
  signatories(
    @Param(Valid) { name, version }: VersionParams,
    @Query(Valid) query: PageQuery,
  ): Promise<Page<Signatory>> {
    return this.policies.signatories(name, version, query);
  }
}
