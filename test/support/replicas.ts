import { Authority } from './authority.js';

/** The public URL that replicas share. Nothing calls it. */
export const ISSUER = 'https://authority.example.com';

/** Starts one replica for each set of settings, all at once on one store. If any fails, none is left running. */
export async function startReplicas(store, envs) {
  const starts = await Promise.allSettled(envs.map((env) => Authority.start({ PAT_ISSUER: ISSUER, ...env }, store)));
  const replicas = starts.flatMap(({ value }) => value ?? []);
  const failure = starts.find(({ status }) => status === 'rejected');
  if (!failure) return replicas;
  await killAll(replicas);
  throw failure.reason;
}

export const killAll = (replicas) => Promise.all(replicas.map((replica) => replica.halt('SIGKILL')));
