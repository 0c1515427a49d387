import { FirstSchema1798761600000 } from './1798761600000-first-schema.js';
import { SecondSchema1799020800000 } from './1799020800000-second-schema.js';

export const MIGRATIONS = [FirstSchema1798761600000, SecondSchema1799020800000];
