/** Turns JSON into an instance of a DTO class, which is what class-validator checks. */
import { applyDecorators, type Type as Class } from '@nestjs/common';
import { plainToInstance, Transform, Type } from 'class-transformer';
import { getMetadataStorage, type MetadataStorage } from 'class-validator';
import { childPointer } from '../../lib/json/pointer.js';
import { MAX_FAULTS } from './faults.js';

export const validationMetadataOf = (dto: Class): ReturnType<MetadataStorage['getTargetValidationMetadatas']> =>
  getMetadataStorage().getTargetValidationMetadatas(dto, dto.name, false, false);

export const membersOf = (dto: Class): Set<string> =>
  new Set(validationMetadataOf(dto).map(({ propertyName }) => propertyName));

/**
 * Gives class-transformer only the declared members: its time is quadratic in an object's keys, and it silently drops
 * names such as `toString`. Each unknown member is left as `"/name": "name"` for `forbidNonWhitelisted` to refuse.
 * Under its own name, `constructor` would hide the class, and `hasOwnProperty` would pass as declared.
 */
export function toInstance<Dto>(dto: Class<Dto>, json: unknown): Dto {
  const plain = json as Record<string, unknown>;
  const members = membersOf(dto);
  const names = Object.keys(plain);
  const declared = names.filter((name) => members.has(name)).map((name) => [name, plain[name]] as const);
  const unknown = names.filter((name) => !members.has(name)).slice(0, MAX_FAULTS);
  return Object.assign(
    plainToInstance(dto, Object.fromEntries(declared)) as Dto & object,
    Object.fromEntries(unknown.map((name) => [childPointer('', name), name])),
  );
}

/**
 * Sets the member to `convert` of the value that was sent. `@Type(() => Boolean)`, whose result is discarded, stops
 * class-transformer from copying objects in that value: it throws on one that has a key named `constructor`.
 */
export const FromSent = (convert: (sent: unknown) => unknown = (sent) => sent): PropertyDecorator =>
  applyDecorators(
    Type(() => Boolean),
    Transform(({ obj, key }) => convert((obj as Record<string, unknown>)[key])),
  );
