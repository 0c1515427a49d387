/** Real applications of each framework, with one guarded intent. It prints their URLs, and that of a list of the calls run. */
import { createServer } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { Controller, HttpCode, Module, Post, Req, UseGuards } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import express from 'express';
import Fastify from 'fastify';
import { admissionOf, Guard, keepRawBody } from 'pat-authority/guard';
import { listening, mcpTransport } from './parts.js';

const { intent, ...settings } = JSON.parse(process.env.GUARDED);
const guard = new Guard(settings);
const options = { facts: ({ headers }) => JSON.parse(headers['x-facts'] ?? '{}') };

const ran = [];
async function work({ fail, wait }, admission) {
  ran.push(admission);
  if (wait) await setTimeout(wait);
  if (fail) throw new Error('The handler failed.');
  return { agent: admission.agentId };
}

const nestOn = (Adapter) => async () => {
  @Controller()
  class Guarded {
    @Post()
    @HttpCode(200)
    @UseGuards(guard.nest(intent, options))
    run(@Req() request) {
      return work(request.body, admissionOf(request));
    }
  }
  @Module({ controllers: [Guarded] })
  class Application {}
  const app = await NestFactory.create(Application, new Adapter(), { rawBody: true, logger: false });
  return app.listen(0, '127.0.0.1');
};

const FRAMEWORKS = {
  express: () =>
    createServer(
      express()
        .set('env', 'test')
        .use(express.json({ verify: keepRawBody }))
        .post('/', guard.express(intent, options), async (request, response) => {
          response.json(await work(request.body, admissionOf(request)));
        }),
    ),
  async fastify() {
    const app = Fastify().post('/', guard.fastify(intent, options), (request) =>
      work(request.body, admissionOf(request)),
    );
    await app.listen({ port: 0, host: '127.0.0.1' });
    return app.server;
  },
  nest: nestOn(ExpressAdapter),
  'nest on fastify': nestOn(FastifyAdapter),
  mcp: () => createServer(guard.mcp(() => mcpTransport(work), { facts: (_, request) => options.facts(request) })),
  ran: () => createServer((_, response) => response.end(JSON.stringify(ran))),
};

const urls = {};
for (const [name, start] of Object.entries(FRAMEWORKS)) urls[name] = (await listening(await start())).url;
console.log(JSON.stringify(urls));
