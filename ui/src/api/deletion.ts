import type { QueryClient } from '@tanstack/react-query';

/** The readers of what this tab deletes, which stay on screen until the next page has loaded. */
const retired = new WeakSet<object>();

export function isRetired({ observers }: { observers: object[] }): boolean {
  return observers.length > 0 && observers.every((observer) => retired.has(observer));
}

/** Deletes a resource, and keeps its page from reading it again and flashing "not found". */
export async function deleteUnread<Answer>(
  client: QueryClient,
  path: string,
  sendDeletion: () => Promise<Answer>,
): Promise<Answer> {
  const queries = client.getQueryCache().findAll({
    predicate: ({ queryKey }) => `${String(queryKey[0])}/`.startsWith(`${path}/`),
  });
  const readers = queries.flatMap(({ observers }) => observers);
  for (const reader of readers) retired.add(reader);
  await Promise.all(queries.map((query) => query.cancel({ revert: true })));
  try {
    return await sendDeletion();
  } catch (error) {
    for (const reader of readers) retired.delete(reader);
    throw error;
  }
}
