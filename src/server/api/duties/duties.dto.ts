import { Type } from '@sinclair/typebox';
import type { TrackedDuty } from '../../../domain/terms/call.js';
import { DutySchema } from '../decisions/decisions.dto.js';
import { Choice, JsonValue, Text } from '../../http/fields.js';
import { PageQuery } from '../../http/paging.js';

export class DutiesQuery extends PageQuery {
  @Text(256, { optional: true }) agent_id?: string;
  @Choice(['pending', 'fulfilled', 'violated'], { optional: true }) state?: TrackedDuty['state'];
}

export class Fulfilment {
  @JsonValue(2048, { optional: true, description: 'A link, say. It goes into the ledger.' })
  evidence?: unknown;
}

export const AgentDutyView = Type.Object({ agent_id: Type.String(), ...DutySchema.properties });
