import { type DynamicModule, Module } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { Settings } from './config/settings.js';
import { Chores } from './database/chores.js';
import { Database } from './database/database.js';
import { OpenApi } from './http/openapi.js';
import { ReferenceController } from './http/reference.controller.js';
import { MetricsController } from './metrics.controller.js';
import { Workers } from './workers/workers.js';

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
        Chores,
        Workers,
        OpenApi,
      ],
      exports: [Settings, Database, DataSource, Chores, Workers],
    };
  }
}
