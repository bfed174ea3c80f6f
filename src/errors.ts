/** A failure that the user can act on. Its message says what happened and what to do, and holds no password. */
export class AgentroleError extends Error {
  override name = 'AgentroleError';
  /** The process's exit status: 1 for an error, 3 where a promise cannot be kept. */
  readonly exitCode: 1 | 3 = 1;
}

export class BlockedError extends AgentroleError {
  override name = 'BlockedError';
  override readonly exitCode = 3;
}
