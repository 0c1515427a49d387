import { Body, Controller, Get, Param, Put, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { MAX_POLICY_BYTES } from '../../../lib/odrl/read/read-policy.js';
import { By } from '../keys/access.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { IndexPageQuery, type Page, PageOf, PageQuery } from '../../http/paging.js';
import { ADMINS, AUDITORS, Route } from '../../http/route.js';
import { From } from '../../http/sender.js';
import { Valid } from '../../http/valid.pipe.js';
import {
  ListedVersion,
  PolicyDetail,
  PolicyParams,
  PolicyText,
  PolicyView,
  Published,
  PublishQuery,
  Signatory,
  VersionDetail,
  VersionParams,
} from './policies.dto.js';
import { Policies } from './policies.service.js';

@ApiTags('Policies')
@Controller('v1/policies')
export class PoliciesController {
  constructor(private readonly policies: Policies) {}

  @Put(':name')
  @Route({
    access: ADMINS,
    summary: 'Publish a policy',
    description:
      'Answers 201 for a new version, 200 if the policy is unchanged or only checked, and 422 with every fault.',
    body: PolicyText,
    textBody: true,
    bodyLimit: MAX_POLICY_BYTES,
    returns: Published,
    lane: 'bulk',
    creates: true,
  })
  async publish(
    @Param(Valid) { name }: PolicyParams,
    @Query(Valid) query: PublishQuery,
    @Body() text: string | undefined,
    @By() by: string,
    @From() sender: Sender,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Published> {
    const { dry_run, grace } = query;
    const { published, isNew } = await this.policies.publish(
      name,
      text ?? '',
      {
        dry_run,
        grace,
        public: query.public,
        reset: query.reset,
        by,
      },
      sender,
    );
    if (isNew && !dry_run) reply.code(201);
    return published;
  }

  @Get()
  @Route({ access: AUDITORS, summary: 'List the policies', returns: PageOf(PolicyView) })
  list(@Query(Valid) query: PageQuery): Promise<Page<PolicyView>> {
    return this.policies.list(query);
  }

  @Get(':name')
  @Route({ access: AUDITORS, summary: "A policy's current version", returns: PolicyDetail, lane: 'bulk' })
  current(@Param(Valid) { name }: PolicyParams, @From() sender: Sender): Promise<PolicyDetail> {
    return this.policies.current(name, sender);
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

  @Get(':name/versions/:version/agents')
  @Route({ access: AUDITORS, summary: 'The agents with a standing agreement to a version', returns: PageOf(Signatory) })
  signatories(
    @Param(Valid) { name, version }: VersionParams,
    @Query(Valid) query: PageQuery,
  ): Promise<Page<Signatory>> {
    return this.policies.signatories(name, version, query);
  }
}
