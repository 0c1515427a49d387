import type { Lineage } from '../../../../domain/terms/lineage.js';

/** What the server sends to a draft's process, in this order. Each is answered, so neither side runs ahead. */
export type ToDraft =
  | {
      step: 'begin';
      name: string;
      text: string;
      lineage: Lineage;
      parents: Record<string, string>;
      start: number;
      end: number;
    }
  | { step: 'outcomes' | 'records'; lines: string }
  | { step: 'end' };
