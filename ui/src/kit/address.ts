import { useParams, useSearchParams } from 'react-router';

/** A segment that the route of this page always has. */
export function useSegment(name: string): string {
  return useParams()[name] ?? '';
}

export type Filters<Key extends string> = Record<Key, string>;

/** Filters that live in the address, so that a view can be shared. Empty stands for unset. */
export function useFilters<Key extends string>(
  keys: readonly Key[],
): [Filters<Key>, (changes: Partial<Filters<Key>>) => void] {
  const [params, setParams] = useSearchParams();
  const filters = Object.fromEntries(keys.map((key) => [key, params.get(key) ?? '']));

  function change(changes: Partial<Filters<Key>>): void {
    // Not `params`, which a change just before this one may not have reached yet.
    const next = new URLSearchParams(location.search);
    for (const [key, value] of Object.entries<string | undefined>(changes)) {
      if (value) next.set(key, value);
      else next.delete(key);
    }
    setParams(next, { replace: true, preventScrollReset: true, flushSync: true });
  }
  return [filters as Filters<Key>, change];
}
