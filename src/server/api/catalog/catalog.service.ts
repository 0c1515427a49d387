import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { requireIntent, saveIntent } from '../../../domain/catalog/intent.js';
import { ENDPOINT_DEFAULTS } from '../../../domain/catalog/parameters/backend-request.js';
import { describeService } from '../../../domain/catalog/service.js';
import { namesTag, type Precondition, requireAsRead } from '../../../domain/kernel/precondition.js';
import type { Intent, ServiceDescription } from '../../../domain/kernel/rows.js';
import type { State } from '../../../domain/kernel/state.js';
import { Refusal } from '../../../lib/refusal.js';
import { IntentEntity } from '../../../store/entities/catalog.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { mapPage, type Page, pageBy, type PageQuery } from '../../http/paging.js';

import { refuseUncallable, versionsStillSigned } from './intent-checks.js';
import type { IntentBody, Tools } from './intent.dto.js';

/** The service's description and its intents. */
@Injectable()
export class Catalog {
  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
  ) {}

  describe(description: ServiceDescription, by: string, precondition?: Precondition): Promise<void> {
    return this.ledger.run((tx) => {
      requireAsRead(precondition, tx.state.service.description ?? undefined, "the service's description");
      describeService(tx, description, by);
    });
  }

  description(): Promise<ServiceDescription | null> {
    return this.ledger.read(({ state }) => state.service.description);
  }

  intent(uid: string): Promise<Intent> {
    return this.ledger.read(({ state }) => requireIntent(state, uid));
  }

  async intents(query: PageQuery): Promise<Page<Intent>> {
    return mapPage(
      await pageBy(this.dataSource.getRepository(IntentEntity), 'uid', query),
      ({ definition }) => definition,
    );
  }

  tools(): Promise<Tools> {
    return this.ledger.read(({ state }) => ({
      tools: [...state.intents.of().values()].flatMap(({ definition: { tool, intent_uid, endpoint } }) =>
        tool === undefined ? [] : { tool, intent_uid, endpoint: endpoint?.url },
      ),
    }));
  }

  async save(
    uid: string,
    body: IntentBody,
    by: string,
    precondition?: Precondition,
  ): Promise<{ intent: Intent; created: boolean; warnings: string[] }> {
    const intent = intentFrom(uid, body);
    const notKept = (['rate_limit', 'price'] as const)
      .filter((name) => body[name] !== undefined)
      .map((name) => `\`${name}\` is not kept. State it in the policy, which is what agents sign.`);
    const stillSigned = await versionsStillSigned(this.dataSource);
    return this.ledger.run((tx) => {
      const before = intentAsRead(tx.state, uid, precondition);
      // Whoever has the intent's tag has seen what the body leaves out.
      const removals = before && !namesTag(precondition) ? removalsFrom(before, body) : [];
      return { intent, created: saveIntent(tx, uid, intent, stillSigned, by), warnings: [...notKept, ...removals] };
    });
  }

  async remove(uid: string, by: string, precondition?: Precondition): Promise<void> {
    const stillSigned = await versionsStillSigned(this.dataSource);
    await this.ledger.run((tx) => {
      intentAsRead(tx.state, uid, precondition);
      saveIntent(tx, uid, null, stillSigned, by);
    });
  }
}

/** A warning for each member that a PUT leaves out, and by which rules or calls reached the intent. */
const removalsFrom = (before: Intent, body: IntentBody): string[] =>
  (['action', 'part_of', 'endpoint', 'tool', 'upstream'] as const)
    .filter((name) => before[name] !== undefined && body[name] === undefined)
    .map((name) => `\`${name}\` was left out, so it is removed.`);

/** The stored intent, if there is one. Refuses unless it meets the precondition. */
function intentAsRead(state: State, uid: string, precondition: Precondition | undefined): Intent | undefined {
  const intent = state.intents.of().get(uid)?.definition;
  requireAsRead(precondition, intent, `the intent "${uid}"`);
  return intent;
}

function intentFrom(uid: string, body: IntentBody): Intent {
  const {
    intent_uid = uid,
    input_parameters = [],
    output_parameters = [],
    endpoint,
    rate_limit,
    price,
    ...rest
  } = body;
  if (intent_uid !== uid) throw Refusal.at('/intent_uid', `\`intent_uid\` must be the UID in the path, "${uid}".`);
  refuseUncallable(body);
  return {
    intent_uid,
    ...rest,
    input_parameters,
    output_parameters,
    ...(endpoint && {
      endpoint: {
        method: endpoint.method ?? ENDPOINT_DEFAULTS.method,
        content_type: endpoint.content_type ?? ENDPOINT_DEFAULTS.content_type,
        url: endpoint.url,
      },
    }),
  };
}
