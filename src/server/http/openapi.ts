import { Injectable, type INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { VERSION } from '../../platform/package.js';

/** The OpenAPI document, built from the controllers when it is first asked for. */
@Injectable()
export class OpenApi {
  private app?: INestApplication;
  private built?: OpenAPIObject;

  describe(app: INestApplication): void {
    this.app = app;
  }

  get document(): OpenAPIObject {
    if (!this.app) throw new Error('There is no application to describe.');
    const heading = new DocumentBuilder()
      .setOpenAPIVersion('3.1.0')
      .setTitle('pat-authority')
      .setDescription('A policy and token authority for AI agents.')
      .setVersion(VERSION)
      .addBearerAuth({ type: 'http', bearerFormat: 'API key' }, 'api-key')
      .addBearerAuth({ type: 'http', bearerFormat: 'PAT' }, 'pat')
      .build();
    return (this.built ??= SwaggerModule.createDocument(this.app, heading));
  }
}
