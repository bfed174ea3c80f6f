import type { Target } from '../plan/plan.js';

/** What a command tells its caller along the way. */
export type Progress =
  | { readonly kind: 'connected'; readonly target: Target }
  /** `done` of `total` statements have run. */
  | { readonly kind: 'running'; readonly done: number; readonly total: number }
  /** It gave way to another session and will try again. */
  | { readonly kind: 'waiting'; readonly message: string };
