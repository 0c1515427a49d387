import { createReadStream } from 'node:fs';
import { Controller, Get, Header, StreamableFile } from '@nestjs/common';
import { ApiTags, type OpenAPIObject } from '@nestjs/swagger';
import { dependencyPath } from '../../platform/package.js';
import { OpenApi } from './openapi.js';
import { Route } from './route.js';
import { AnyObject } from './schemas.js';

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>pat-authority API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="reference"></div>
<script src="docs/swagger-ui.js"></script>
<script src="docs/start.js"></script>
</html>`;

const NOTHING_FROM_OUTSIDE =
  "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";

const asset = (name: string, type: string): StreamableFile =>
  new StreamableFile(createReadStream(dependencyPath(`swagger-ui-dist/${name}`)), { type: `${type}; charset=utf-8` });

@ApiTags('Server')
@Controller()
export class ReferenceController {
  constructor(private readonly openApi: OpenApi) {}

  @Get('openapi.json')
  @Route({ access: 'public', lane: 'bulk', summary: 'This API in OpenAPI 3.1', returns: AnyObject })
  document(): OpenAPIObject {
    return this.openApi.document;
  }

  @Get('docs')
  @Route({ access: 'public', lane: 'bulk', summary: 'The API reference', produces: ['text/html'] })
  @Header('content-type', 'text/html; charset=utf-8')
  @Header('content-security-policy', NOTHING_FROM_OUTSIDE)
  page(): string {
    return PAGE;
  }

  @Get('docs/start.js')
  @Route({ access: 'public', lane: 'bulk', summary: 'Part of the reference page', hidden: true })
  @Header('content-type', 'text/javascript')
  start(): string {
    return `SwaggerUIBundle({ url: 'openapi.json', dom_id: '#reference', validatorUrl: null });`;
  }

  @Get('docs/swagger-ui.js')
  @Route({ access: 'public', lane: 'bulk', summary: 'Part of the reference page', hidden: true })
  script(): StreamableFile {
    return asset('swagger-ui-bundle.js', 'text/javascript');
  }

  @Get('docs/swagger-ui.css')
  @Route({ access: 'public', lane: 'bulk', summary: 'Part of the reference page', hidden: true })
  styles(): StreamableFile {
    return asset('swagger-ui.css', 'text/css');
  }
}
