import { randomBytes } from 'node:crypto';
import { Controller, Get, Headers, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Route } from '../http/route.js';
import { ConsoleFiles } from './console-files.js';

/** The build leaves this wherever the page needs its nonce. */
const NONCE_PLACEHOLDER = '__CSP_NONCE__';

// The component library and the editor write style elements, and give them the nonce. Scripts get none.
const policyWith = (nonce: string): string =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');

// One visit asks for dozens of files, which must not use up the rate of an address that agents share.
const open = { access: 'public', unmetered: true, lane: 'bulk', hidden: true } as const;

@Controller('console')
export class ConsoleController {
  private readonly files = new ConsoleFiles();

  @Get('assets/:name')
  @Route({ ...open, summary: 'A script, style sheet, font or icon of the console' })
  async asset(
    @Param('name') name: string,
    @Headers('accept-encoding') encodings: string | undefined,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { type, bytes, gzipped } = await this.files.asset(name);
    const takesGzip = /\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/.test(encodings ?? '');
    await reply
      .type(type)
      .headers({
        'cache-control': 'public, max-age=31536000, immutable',
        'x-content-type-options': 'nosniff',
        vary: 'accept-encoding',
        ...(takesGzip && { 'content-encoding': 'gzip' }),
      })
      .send(takesGzip ? gzipped : bytes);
  }

  @Get(['', '*'])
  @Route({ ...open, summary: "The console's page, whose script finds the view that the path names" })
  async page(@Res() reply: FastifyReply): Promise<void> {
    const page = await this.files.page();
    const nonce = randomBytes(16).toString('base64');
    await reply
      .type('text/html; charset=utf-8')
      .headers({
        'content-security-policy': policyWith(nonce),
        'cache-control': 'no-store',
        'referrer-policy': 'no-referrer',
        'x-content-type-options': 'nosniff',
      })
      .send(page.replaceAll(NONCE_PLACEHOLDER, nonce));
  }
}
