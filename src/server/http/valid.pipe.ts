import { type ArgumentMetadata, type Type, type ValidationError, ValidationPipe } from '@nestjs/common';
import { instanceToPlain } from 'class-transformer';
import { getMetadataStorage, validate, validateSync, ValidationTypes, type ValidatorOptions } from 'class-validator';
import { childPointer } from '../../lib/json/pointer.js';
import { isPlainObject } from '../../lib/json/values.js';
import type { Refusal } from '../../lib/refusal.js';
import { validationMetadataOf, membersOf, toInstance } from './dto-class.js';
import { MAX_FAULTS, violationsRefusal, RULES, type Violation } from './faults.js';

const OPTIONS: ValidatorOptions = {
  whitelist: true,
  forbidNonWhitelisted: true,
  // One fault for each member. It also keeps the items of an overlong list from being checked.
  stopAtFirstError: true,
  validationError: { target: true, value: true },
};

class PlainDataPipe extends ValidationPipe {
  /** Returns plain objects, since records are built from them and compared with stored ones, prototypes included. */
  override async transform(value: unknown = {}, metadata: ArgumentMetadata): Promise<unknown> {
    return structuredClone<unknown>(await super.transform(requireObject(value), metadata));
  }

  /** Free-form JSON may have keys named `constructor` or `prototype`. The body parser refuses `__proto__`. */
  protected override stripProtoKeys(): void {}

  /** JSON has no sparse arrays, and the search for them makes a string of every index. */
  protected override closeArrayGaps(): void {}
}

/** Checks a body, a query or a path's parameters against the class that the handler declares. */
export const Valid: ValidationPipe = new PlainDataPipe({
  ...OPTIONS,
  transform: true,
  validatorPackage: { validate },
  transformerPackage: { plainToInstance: toInstance, classToPlain: instanceToPlain },
  exceptionFactory: dtoRefusal,
});

/** What `Valid` does, for a value that is not a handler's parameter. */
export function checked<Dto extends object>(dto: Type<Dto>, value: unknown): Dto {
  const instance = toInstance(dto, requireObject(value));
  const errors = validateSync(instance, OPTIONS);
  if (errors.length) throw dtoRefusal(errors);
  return structuredClone(instance);
}

function requireObject(value: unknown): Record<string, unknown> {
  if (!isPlainObject(value)) throw violationsRefusal([{ pointer: '', rule: RULES.type('object') }]);
  return value;
}

function dtoRefusal(errors: ValidationError[]): Refusal {
  const violations: Violation[] = [];
  for (const violation of violationsIn(errors, '')) if (violations.push(violation) === MAX_FAULTS) break;
  return violationsRefusal(violations);
}

function* violationsIn(errors: ValidationError[], parent: string): Generator<Violation> {
  for (const error of errors) {
    const pointer = childPointer(parent, error.property);
    const dto = error.target?.constructor as Type;
    const value: unknown = error.value;
    const [name, rule] = Object.entries(error.constraints ?? {})[0] ?? [];
    if (rule === undefined) {
      yield* violationsIn(error.children ?? [], pointer);
    } else if (name === ValidationTypes.WHITELIST) {
      // `toInstance` leaves an unknown member's name as its value.
      const member = value as string;
      yield { pointer: childPointer(parent, member), rule: RULES.unknown(member, [...membersOf(dto)]) };
    } else if (Array.isArray(value) && constraintsOnItems(dto, error.property).some((each) => each.name === name)) {
      yield* violationsInItems(dto, error.property, value, pointer);
    } else {
      yield { pointer, rule: value === undefined ? RULES.required : rule };
    }
  }
}

const constraintsOnItems = (dto: Type, property: string): ReturnType<typeof validationMetadataOf> =>
  validationMetadataOf(dto).filter(({ propertyName, each }) => each && propertyName === property);

/** class-validator says that an `each` constraint failed but not for which item, so it is asked again item by item. */
function* violationsInItems(dto: Type, property: string, items: unknown[], parent: string): Generator<Violation> {
  const checks = constraintsOnItems(dto, property).map(({ constraintCls, constraints, message }) => ({
    validator: getMetadataStorage().getTargetValidatorConstraints(constraintCls)[0]?.instance,
    args: { targetName: dto.name, property, object: {}, value: items, constraints },
    rule: message as string,
  }));
  for (const [index, item] of items.entries()) {
    const failed = checks.find(({ validator, args }) => validator?.validate(item, args) === false);
    if (failed) yield { pointer: childPointer(parent, index), rule: failed.rule };
  }
}
