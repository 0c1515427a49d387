export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) getOrCreate(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** The value that a cache holds for a key, made when first asked for. */
export function getOrCreate<Key, T>(
  cache: { get(key: Key): T | undefined; set(key: Key, value: T): unknown },
  key: Key,
  make: (key: Key) => NoInfer<T>,
): T {
  let value = cache.get(key);
  if (value === undefined) cache.set(key, (value = make(key)));
  return value;
}
