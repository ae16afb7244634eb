/** The result of `work`, or undefined once the time is up. Rejects as soon as `signal` aborts. */
export async function within<Result>(
  millis: number,
  work: Promise<Result>,
  signal?: AbortSignal,
): Promise<Result | undefined> {
  signal?.throwIfAborted();
  let giveUp = (): void => {};
  const givenUp = new Promise<undefined>((resolve) => (giveUp = () => resolve(undefined)));
  const timer = setTimeout(giveUp, millis);
  signal?.addEventListener('abort', giveUp);
  try {
    const result = await Promise.race([work, givenUp]);
    signal?.throwIfAborted();
    return result;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
  }
}
