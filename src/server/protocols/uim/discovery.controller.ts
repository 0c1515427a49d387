import { Controller, Get, Param, Query, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { AUDITORS, JSON_TEXT, Route } from '../../http/route.js';
import { AnyObject } from '../../http/schemas.js';
import { Valid } from '../../http/valid.pipe.js';
import { DnsRecords, SearchQuery, SearchResult } from './discovery.dto.js';
import { Discovery } from './discovery.service.js';
import type { IntentOffer } from './offer.js';
import { UimRoute } from './uim-route.js';

@ApiTags('UIM')
@Controller()
export class DiscoveryController {
  constructor(private readonly discovery: Discovery) {}

  @Get('agents.json')
  @UimRoute({
    access: 'public',
    lane: 'bulk',
    summary: 'The service, its intents, and their limits and prices',
    returns: AnyObject,
  })
  async agentsFile(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const { bytes, etag } = await this.discovery.agentsFile();
    reply.headers({ etag, 'cache-control': 'no-cache' });
    if (request.headers['if-none-match']?.includes(etag)) reply.code(304).send();
    else reply.type(JSON_TEXT).send(bytes);
  }

  @Get(['uim/intents/search', 'api/intents/search', 'uim/intents', 'api/intents'])
  @UimRoute({ access: 'public', summary: 'Search the intents, best match first', returns: SearchResult })
  async search(
    @Query(Valid) query: SearchQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<SearchResult> {
    const result = await this.discovery.search(query);
    const { total_results, total_pages, current_page, page_size } = result.pagination;
    reply.headers({
      'x-total-count': total_results,
      'x-total-pages': total_pages,
      'x-current-page': current_page,
      'x-page-size': page_size,
    });
    return result;
  }

  @Get(['uim/intents/:uid', 'api/intents/:uid'])
  @UimRoute({ access: 'public', lane: 'bulk', summary: 'One intent', returns: AnyObject })
  intent(@Param('uid') uid: string): Promise<IntentOffer> {
    return this.discovery.intent(uid);
  }

  @Get('v1/service/dns')
  @Route({ access: AUDITORS, summary: 'The DNS TXT records by which agents find the service', returns: DnsRecords })
  dnsRecords(): Promise<DnsRecords> {
    return this.discovery.dnsRecords();
  }
}
