import { SCENARIOS as FAULTS } from './faults.js';
import { SCENARIOS as KEY_HOLDERS } from './key-holders.js';
import { SCENARIOS as STRANGERS } from './strangers.js';

/** In the order in which they must run on one server. The sizes in their names are those at full scale. */
export const SCENARIOS = { ...STRANGERS, ...KEY_HOLDERS, ...FAULTS };
