import { Module, type DynamicModule } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { Settings } from './config/settings.js';
import { Chores } from './database/chores.js';

import { ReferenceController } from './http/reference.controller.js';
import { OpenApi } from './http/openapi.js';
import { MetricsController } from './metrics.controller.js';

@Module({})
export class PlatformModule {
  static using(settings: Settings, dataSource: DataSource): DynamicModule {
    return {
      module: PlatformModule,
      global: true,
      controllers: [MetricsController, ReferenceController],
      providers: [
        { provide: Settings, useValue: settings },
        { provide: DataSource, useValue: dataSource },
        Chores,
        OpenApi,
      ],
      exports: [Settings, DataSource, Chores],
    };
  }
}
