/** Looks types up in `schema.ts`, which is generated from the server's OpenAPI document. */
import type { components, paths } from './schema.js';

export type Schemas = components['schemas'];

export type HttpMethod = 'get' | 'put' | 'post' | 'patch' | 'delete';

export type PathWith<Method extends HttpMethod> = {
  [Path in keyof paths]: paths[Path] extends Record<Method, object> ? Path : never;
}[keyof paths];

type JsonIn<Message> = Message extends { content: { 'application/json': infer Body } } ? Body : never;

/** The JSON body of a successful response. */
export type ResponseOf<Path extends keyof paths, Method extends HttpMethod = 'get'> = paths[Path][Method] extends {
  responses: infer Responses;
}
  ? JsonIn<Responses[keyof Responses & (200 | 201)]>
  : never;

export type QueryOf<Path extends keyof paths> = paths[Path]['get'] extends { parameters: { query?: infer Query } }
  ? NonNullable<Query>
  : never;

/** One item of a list. */
export type ItemOf<Path extends keyof paths> = ResponseOf<Path> extends { items: (infer Item)[] } ? Item : never;

export type ApiFinding = ResponseOf<'/v1/policies/{name}/review', 'post'>['faults'][number];
