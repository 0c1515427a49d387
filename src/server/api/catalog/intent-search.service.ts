import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';

export interface IntentFilters {
  query?: string;
  description?: string;
  intent_name?: string;
  uid?: string;
  namespace?: string;
  /** Separated by commas. */
  tags?: string;
}

export interface Hits {
  total: number;
  /** Of one page, best first. */
  uids: string[];
}

// Each minus sign before a word is an operator, and PostgreSQL fails on more than 32 in a row. A run counts as one.
const asWords = (parameter: string): string =>
  `websearch_to_tsquery('english', regexp_replace(${parameter}, '-[-[:space:]!&|()<]*-', '-', 'g'))`;

// A trigger keeps `intent_search` in step with `intents`, so no text is parsed here but the request's.
const CONDITIONS: Record<keyof IntentFilters, (parameter: string) => string> = {
  query: (text) => `words @@ ${asWords(text)}`,
  description: (text) => `description @@ ${asWords(text)}`,
  intent_name: (text) => `strpos(name, lower(${text})) > 0`,
  uid: (text) => `uid = ${text}`,
  namespace: (text) => `namespace = lower(${text})`,
  tags: (text) =>
    `tags @> ARRAY(SELECT btrim(tag) FROM unnest(string_to_array(lower(${text}), ',')) tag WHERE btrim(tag) <> '')`,
};

@Injectable()
export class IntentSearch {
  constructor(private readonly dataSource: DataSource) {}

  /** An intent must pass every filter that is not blank. */
  async find(filters: IntentFilters, limit: number, offset: number): Promise<Hits> {
    const values: unknown[] = [limit, offset];
    const conditions = ['true'];
    const ranks = ['0'];
    for (const name of Object.keys(CONDITIONS) as (keyof IntentFilters)[]) {
      const text = filters[name]?.trim();
      if (!text) continue;
      const parameter = `$${values.push(text)}`;
      conditions.push(CONDITIONS[name](parameter));
      if (name === 'query') ranks.push(`ts_rank(words, ${asWords(parameter)})`);
      if (name === 'description') ranks.push(`ts_rank(description, ${asWords(parameter)})`);
    }
    const [hits] = await this.dataSource.query<[Hits]>(
      `WITH hits AS (SELECT uid, ${ranks.join(' + ')} AS rank FROM intent_search WHERE ${conditions.join(' AND ')})
       SELECT count(*) AS total, to_json(ARRAY(SELECT uid FROM hits ORDER BY rank DESC, uid LIMIT $1 OFFSET $2)) AS uids
       FROM hits`,
      values,
    );
    return hits;
  }
}
