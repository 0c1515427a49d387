import { Controller, Get, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { checkContext } from '../../../domain/decisions/authorize.js';
import { evaluateAccess } from '../../../domain/decisions/access-query.js';
import { Refusal, REFUSALS } from '../../../lib/refusal.js';
import type { View } from '../../../domain/kernel/state.js';
import { ApiKeys, type Caller } from '../../api/keys/api-keys.service.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Settings } from '../../../platform/config/settings.js';
import { ENFORCERS, Route } from '../../http/route.js';
import { AnyObject } from '../../http/schemas.js';
import { AllDecided, Decided, Evaluation, Evaluations } from './authzen.dto.js';

const ASKS = {
  access: ENFORCERS,
  confirmsKey: true,
  direct: true,
  echoesHeader: 'x-request-id',
  description: "Asks of the agent's standing agreement and spends nothing, so it cannot enforce a limit or a price.",
} as const;

/** Each item is a command, so that missing rows are loaded together. A batch must not fill the queue that calls share. */
const AT_ONCE = 25;

const STOP_AT = { execute_all: undefined, deny_on_first_deny: false, permit_on_first_permit: true };

@ApiTags('AuthZEN')
@Controller()
export class AuthzenController {
  constructor(
    private readonly ledger: Ledger,
    private readonly apiKeys: ApiKeys,
    private readonly settings: Settings,
  ) {}

  @Get('.well-known/authzen-configuration')
  @Route({ access: 'public', summary: 'Policy decision point metadata', returns: AnyObject })
  metadata(): object {
    const { issuer } = this.settings;
    return {
      policy_decision_point: issuer,
      access_evaluation_endpoint: `${issuer}/access/v1/evaluation`,
      access_evaluations_endpoint: `${issuer}/access/v1/evaluations`,
    };
  }

  @Post('access/v1/evaluation')
  @Route({ ...ASKS, summary: 'Would this agent be allowed?', body: Evaluation, returns: Decided })
  one({ body, caller }: FastifyRequest<{ Body: Evaluation }>): Promise<Decided> {
    return this.ask(caller, body);
  }

  @Post('access/v1/evaluations')
  @Route({ ...ASKS, summary: 'Several such questions at once', body: Evaluations, returns: AllDecided, lane: 'read' })
  async several({ body, caller }: FastifyRequest<{ Body: Evaluations }>): Promise<AllDecided> {
    const { evaluations = [], options, subject, action, resource, context } = body;
    if (!evaluations.length) return this.ask(caller, body);
    const all: Decided[] = [];
    while (all.length < evaluations.length) {
      const slice = evaluations.slice(all.length, all.length + AT_ONCE);
      const asked = slice.map((item) => this.ask(caller, { subject, action, resource, context, ...item }));
      all.push(...(await Promise.all(asked.map((one) => one.catch(asItemError)))));
    }
    const last = all.findIndex(({ decision }) => decision === STOP_AT[options?.evaluations_semantic ?? 'execute_all']);
    return { evaluations: last < 0 ? all : all.slice(0, last + 1) };
  }

  private ask(caller: Caller, evaluation: Partial<Evaluation>): Promise<Decided> {
    return this.ledger.run((view) => {
      this.apiKeys.confirm(view.state, caller.digest);
      return evaluate(view, evaluation);
    }, evaluation.subject?.id);
  }
}

function evaluate(view: View, { subject, action, resource, context }: Partial<Evaluation>): Decided {
  if (!subject || !action || !resource) {
    throw new Refusal('missing_member', 'An evaluation needs a `subject`, an `action` and a `resource`.');
  }
  checkContext(context);
  if (subject.type !== 'agent' || resource.type !== 'intent') {
    const message = "The subject's `type` must be agent, and the resource's intent.";
    return { decision: false, context: { code: REFUSALS.invalid_request.uim, reasons: [{ message }] } };
  }
  const { allowed, code, reasons } = evaluateAccess(view, {
    agent_id: subject.id,
    policy: subject.properties?.policy,
    action: action.name,
    intent_uid: resource.id,
    context,
  });
  return allowed ? { decision: true } : { decision: false, context: { code, reasons } };
}

/** A fault in one evaluation denies that one alone. */
function asItemError(error: unknown): Decided {
  if (!(error instanceof Refusal) || REFUSALS[error.code].status !== 400) throw error;
  return { decision: false, context: { error: { status: 400, message: error.message } } };
}
