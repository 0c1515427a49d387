import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { AUDITORS, Route } from '../../http/route.js';
import { Valid } from '../../http/valid.pipe.js';
import { Activities } from './activity.service.js';
import { bucketsFor } from './buckets.js';
import { Overview, OverviewQuery } from './overview.dto.js';
import { CurrentStatus } from './current-status.service.js';

@ApiTags('Reports')
@Controller('v1/overview')
export class OverviewController {
  constructor(
    private readonly activities: Activities,
    private readonly standing: CurrentStatus,
  ) {}

  @Get()
  @Route({ access: AUDITORS, summary: 'Calls and charges in a period, and what needs attention', returns: Overview })
  async overview(@Query(Valid) query: OverviewQuery): Promise<Overview> {
    const activity = await this.activities.during(bucketsFor(query, Date.now()));
    return { ...activity, ...(await this.standing.now()) };
  }
}
