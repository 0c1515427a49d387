// A guarded route in NestJS. docs/node-service.md sets it up.
// Usage: in a NestJS project, with PAT_API_KEY set.
import { Body, Controller, Get, Module, Post, Req, UseGuards } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { admissionOf, Guard } from 'pat-authority/guard';

const { PAT_URL = 'http://localhost:4000', PAT_API_KEY = '', PORT = '4300' } = process.env;
const resource = `http://127.0.0.1:${PORT}`;
const guard = new Guard({ authority: PAT_URL, apiKey: PAT_API_KEY, resource });

@Controller()
class SearchController {
  @Get(guard.metadataPath)
  metadata() {
    return guard.metadata();
  }

  @Post('search')
  @UseGuards(guard.nest('example.com:search:v1'))
  search(@Body('query') query: string, @Req() request: object) {
    return { query, for: admissionOf(request).agentId };
  }
}

@Module({ controllers: [SearchController] })
class AppModule {}

const app = await NestFactory.create(AppModule, { rawBody: true, logger: ['error'] });
await app.listen(PORT, '127.0.0.1');
console.log(resource);
