import { useSyncExternalStore } from 'react';
import type { SignedInKey } from '../api/types';

interface Session {
  key: string;
  caller: SignedInKey;
}

// Session storage belongs to this tab and ends with it, so a reload keeps the key and nothing else does.
const STORED = 'session';

let session = JSON.parse(sessionStorage.getItem(STORED) ?? 'null') as Session | null;
let wasRejected = false;
const listeners = new Set<() => void>();

function change(next: Session | null): void {
  session = next;
  if (next) sessionStorage.setItem(STORED, JSON.stringify(next));
  else sessionStorage.removeItem(STORED);
  for (const listener of listeners) listener();
}

export function onSessionChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const currentKey = () => session?.key;
export const keyWasRejected = () => wasRejected;

export function signIn(next: Session): void {
  wasRejected = false;
  change(next);
}

export function signOut(): void {
  sessionStorage.clear();
  change(null);
}

/** Drafts are kept, so that editing can go on after signing in with another key. */
export function dropRejectedKey(): void {
  wasRejected = true;
  change(null);
}

export const useSession = () => useSyncExternalStore(onSessionChange, () => session);

const NOBODY: SignedInKey = { id: '', name: '', role: 'auditor' };

export const useCaller = () => useSession()?.caller ?? NOBODY;

export const useIsAdmin = () => useCaller().role === 'admin';
