import { Controller, Get, Header, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Refusal, REFUSALS } from '../../../lib/refusal.js';
import { UimRoute } from './uim-route.js';

const SEND_LATER = 'Try again later. If it goes on, tell the service.';

const ADVICE: Record<number, string> = {
  401: 'Fetch the policy, sign it with your registered key, and send the new token as <code>Authorization: Bearer</code>.',
  402: 'Ask the service to set up billing or to record a payment. <code>GET /pat/usage</code> shows your balance.',
  403: 'The same request will be refused again. <code>GET /pat/usage</code> shows your terms and what you owe.',
  404: 'Check the name against <code>/agents.json</code>.',
  429: 'Wait for the seconds in <code>Retry-After</code>. Without that header, waiting does not help.',
  500: SEND_LATER,
  501: 'Ask the service how this intent is called.',
  502: SEND_LATER,
  503: SEND_LATER,
  504: SEND_LATER,
};

@ApiTags('UIM')
@Controller()
export class HelpController {
  @Get('uim/errors/:code')
  @UimRoute({ access: 'public', summary: "What an error code means: an error's `help_url`", produces: ['text/html'] })
  @Header('content-type', 'text/html; charset=utf-8')
  page(@Param('code') code: string): string {
    const refusal = Object.values(REFUSALS).find(({ uim }) => uim === code);
    if (!refusal) throw new Refusal('not_found', 'This service has no such error code.');
    const { uim, status, title } = refusal;
    return `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>${uim}</title>
<h1>${uim}: ${title}</h1>
<p>HTTP status ${status}. The error's <code>message</code> and <code>details</code> give the cause.</p>
<p>${ADVICE[status] ?? 'Change what the message names, then send the request again.'}</p>
<p><a href="../../docs">API reference</a></p>
</html>
`;
  }
}
