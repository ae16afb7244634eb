import { keepPreviousData, MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';
import type { Page } from '#api';
import { ApiError, send, withQuery, type Query } from './client';
import { isRetired } from './deletion';

declare module '@tanstack/react-query' {
  interface Register {
    defaultError: ApiError;
  }
}

export type Read<Answer> = UseQueryResult<Answer>;

export const SIGN_IN = '/sign-in';
const LONGEST_PAGE = 1000;

function noticeLostSignIn(error: unknown): void {
  if (!(error instanceof ApiError) || error.problem.code !== 'unauthenticated') return;
  queryClient.setQueryData([SIGN_IN], { user: null });
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeLostSignIn }),
  mutationCache: new MutationCache({ onError: noticeLostSignIn }),
  defaultOptions: {
    // A request that is held back while offline would be sent long after it was meant.
    mutations: { networkMode: 'always' },
    queries: { networkMode: 'always', retry: (count, error) => error.isPassing && count < 1 },
  },
});

/** By query: how long the last read took. */
export const readTimes = new WeakMap<object, number>();

interface Options {
  enabled?: boolean;
  /** While the next answer loads, the last one stays, so that a filter does not blank the page. */
  keepsLast?: boolean;
  /** For what never changes. */
  isFinal?: boolean;
}

function useAddress<Answer>(
  address: string,
  read: (signal: AbortSignal) => Promise<Answer>,
  { enabled = true, keepsLast, isFinal }: Options,
): Read<Answer> {
  return useQuery({
    queryKey: [address],
    async queryFn({ signal, queryKey }) {
      const start = performance.now();
      const answer = await read(signal);
      const query = queryClient.getQueryCache().find({ queryKey });
      if (query) readTimes.set(query, performance.now() - start);
      return answer;
    },
    enabled: (query) => enabled && !isRetired(query),
    placeholderData: keepsLast ? keepPreviousData : undefined,
    staleTime: isFinal ? Infinity : 0,
  });
}

async function get<Answer>(path: string, signal?: AbortSignal): Promise<Answer> {
  return (await send<Answer>({ method: 'GET', path, signal })).data;
}

/** Reads a resource, and again whenever the server says that it may have changed. */
export function useRead<Answer>(path: string, query?: Query, options: Options = {}): Read<Answer> {
  const address = withQuery(path, query);
  return useAddress(address, (signal) => get<Answer>(address, signal), options);
}

/** All of a list that people write by hand, such as fleets or users. Never agents. */
export function useAll<Item>(path: string, options: Options = {}): Read<Item[]> {
  async function readAll(signal: AbortSignal): Promise<Item[]> {
    const items: Item[] = [];
    let cursor: string | undefined;
    do {
      const page = await get<Page<Item>>(withQuery(path, { limit: LONGEST_PAGE, cursor }), signal);
      items.push(...page.items);
      cursor = page.next ?? undefined;
    } while (cursor);
    return items;
  }
  return useAddress(`${path}?all`, readAll, options);
}

export interface Paging<Item> {
  read: Read<Page<Item>>;
  /** How many items come before this page. */
  offset: number;
  forward: () => void;
  back: () => void;
}

/** One page at a time. Another query starts again from the first. */
export function usePaged<Item>(path: string, query: Query = {}, limit = 25): Paging<Item> {
  const list = withQuery(path, query);
  const [trail, setTrail] = useState({ list, cursors: [] as string[] });
  if (trail.list !== list) setTrail({ list, cursors: [] });
  const cursors = trail.list === list ? trail.cursors : [];
  const paged = { ...query, limit, cursor: cursors.at(-1) };
  const read = useRead<Page<Item>>(path, paged, { keepsLast: true });
  const next = read.isPlaceholderData ? null : read.data?.next;
  return {
    read,
    offset: cursors.length * limit,
    forward: () => next && setTrail({ list, cursors: [...cursors, next] }),
    back: () => setTrail({ list, cursors: cursors.slice(0, -1) }),
  };
}
