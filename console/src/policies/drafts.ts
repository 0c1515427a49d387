import { useState } from 'react';

export interface PolicyDraft {
  text: string;
  /** The version that it started from; 0 for a new policy. */
  base: number;
}

const keyOf = (name: string) => `draft:${name}`;

export function storeDraft(name: string, draft: PolicyDraft | undefined): void {
  if (draft) sessionStorage.setItem(keyOf(name), JSON.stringify(draft));
  else sessionStorage.removeItem(keyOf(name));
}

export const draftNames = (): string[] =>
  Object.keys(sessionStorage).flatMap((key) => /^draft:(.*)/.exec(key)?.[1] ?? []);

/** A draft outlasts a reload and a visit to another page, but not the tab. */
export function useDraft(name: string) {
  const [draft, setDraft] = useState(
    () => (JSON.parse(sessionStorage.getItem(keyOf(name)) ?? 'null') as PolicyDraft | null) ?? undefined,
  );
  function change(next: PolicyDraft | undefined): void {
    setDraft(next);
    storeDraft(name, next);
  }
  return [draft, change] as const;
}
