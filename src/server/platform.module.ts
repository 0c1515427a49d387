import { type DynamicModule, Module } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { Settings } from '../platform/config/settings.js';
import { Scheduler } from '../platform/scheduler.js';
import { Database } from '../store/database/database.js';
import { OpenApi } from './http/openapi.js';
import { ReferenceController } from './http/reference.controller.js';
import { MetricsController } from './http/metrics.controller.js';
import { Workers } from '../platform/workers/workers.js';

@Module({})
export class PlatformModule {
  static using(settings: Settings, database: Database): DynamicModule {
    return {
      module: PlatformModule,
      global: true,
      controllers: [MetricsController, ReferenceController],
      providers: [
        { provide: Settings, useValue: settings },
        { provide: Database, useValue: database },
        { provide: DataSource, useValue: database.dataSource },
        Scheduler,
        Workers,
        OpenApi,
      ],
      exports: [Settings, Database, DataSource, Scheduler, Workers],
    };
  }
}
