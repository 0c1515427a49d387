import { Controller, Get, Header } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { collectDefaultMetrics, register } from 'prom-client';
import { AUDITORS, PLAIN_TEXT, Route } from './route.js';

collectDefaultMetrics({ eventLoopMonitoringPrecision: 50 });

@ApiTags('Server')
@Controller()
export class MetricsController {
  @Get('metrics')
  @Route({
    access: AUDITORS,
    summary: 'Prometheus metrics',
    produces: [PLAIN_TEXT],
    outlastsDatabase: true,
    lane: 'probe',
  })
  @Header('content-type', register.contentType)
  scrape(): Promise<string> {
    return register.metrics();
  }
}
