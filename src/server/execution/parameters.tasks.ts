/** Run on a worker thread when they are costly. Parameters travel as JSON text, which is quick to copy and small to keep. */

import { type BackendRequest, backendRequestFor } from '../../domain/catalog/parameters/backend-request.js';
import { type Arguments, checkParameters } from '../../domain/catalog/parameters/check.js';
import type { Intent } from '../../domain/kernel/rows.js';

export interface Given {
  intent: Intent;
  parameters: string;
}

export interface Checked {
  /** In their declared types, and with defaults filled in. */
  parameters: string;
  request: BackendRequest;
}

export function check({ intent, parameters }: Given): Checked {
  const values = checkParameters(intent.input_parameters, JSON.parse(parameters));
  return { parameters: JSON.stringify(values), request: backendRequestFor(intent, values) };
}

/** For parameters that were checked earlier. */
export const requestFor = ({ intent, parameters }: Given): BackendRequest =>
  backendRequestFor(intent, JSON.parse(parameters) as Arguments);
