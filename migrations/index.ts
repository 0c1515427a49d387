import { FirstSchema1798761600000 } from './1798761600000-first-schema.js';

export const MIGRATIONS = [FirstSchema1798761600000];
