import type { Query } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { ChangeEventView } from '#api';
import { API_BASE } from './client';
import { queryClient, readTimes } from './reads';

/** By kind of event, the addresses whose answers it can change. */
const AFFECTED: Record<ChangeEventView['kind'], RegExp> = {
  all: /^\//,
  agent: /^\/agents|^\/fleets(\?|\/[^/]+$)|\/(coverage|collectors)$/,
  fleet: /^\/(fleets|agents|sign-in|gitops)|\/coverage$/,
  rollout: /^\/(rollouts|agents)/,
  proposal: /^\/proposals/,
  release: /^\/releases|\/impact|\/collectors$/,
  cluster: /^\/clusters/,
  operator_bundle: /^\/operator-bundles/,
  delivery: /^\/notifications/,
  user: /^\/(users|sign-in)/,
  enrollment_token: /^\/enrollment-tokens/,
  gitops: /^\/gitops/,
  audit: /^\/audit(\?|$)/,
};

const TICK_MS = 200;
const SHORTEST_REST_MS = 600;
/** A read rests this many times as long as it took, so that an open page cannot tire the server. */
const REST_FACTOR = 8;
const LONGEST_REST_MS = 10_000;
/** People decide on what these say, and the server is slowest just when they do. */
const URGENT = { addresses: /^\/(rollouts|proposals)\/[^/?]+$/, longestRestMs: 2000 };
/** Some things change without a write, such as a gateway's lease that runs out. */
const SWEEP_MS = 30_000;
const REDIAL_MS = 3000;

/** Keeps all that is on screen current, and returns whether the server's events arrive. */
export function useLiveUpdates(isSignedIn: boolean): boolean {
  const [isLive, setLive] = useState(true);
  useEffect(() => (isSignedIn ? follow(setLive) : undefined), [isSignedIn]);
  return isLive;
}

function follow(setLive: (isLive: boolean) => void): () => void {
  const outdated = new Set<Query>();
  let source: EventSource | undefined;

  function mark(kind: ChangeEventView['kind']): void {
    // A kind that a newer server has added may concern anything.
    const addresses = AFFECTED[kind] ?? AFFECTED.all;
    for (const query of queryClient.getQueryCache().findAll({ type: 'active' })) {
      if (addresses.test(String(query.queryKey[0])) && !isFinal(query)) outdated.add(query);
    }
  }

  function refresh(): void {
    for (const query of outdated) {
      if (document.hidden || !hasRested(query)) continue;
      outdated.delete(query);
      void queryClient.invalidateQueries({ queryKey: query.queryKey, exact: true });
    }
  }

  // A browser has six connections to a host, so hidden tabs must not each keep one.
  function dial(): void {
    if (document.hidden) return source?.close();
    if (source && source.readyState !== EventSource.CLOSED) return;
    source = new EventSource(`${API_BASE}/events`);
    source.onopen = () => setLive(true);
    source.onmessage = ({ data }) => mark((JSON.parse(data as string) as ChangeEventView).kind);
    source.onerror = () => {
      setLive(false);
      mark('all');
    };
  }

  dial();
  document.addEventListener('visibilitychange', dial);
  const timers = [
    setInterval(refresh, TICK_MS),
    setInterval(dial, REDIAL_MS),
    setInterval(() => mark('all'), SWEEP_MS),
  ];
  return () => {
    timers.forEach(clearInterval);
    document.removeEventListener('visibilitychange', dial);
    source?.close();
  };
}

function isFinal(query: Query): boolean {
  const isKept = query.observers.every(({ options }) => options.staleTime === Infinity);
  return isKept && query.state.status !== 'error';
}

function hasRested(query: Query): boolean {
  const { fetchStatus, dataUpdatedAt, errorUpdatedAt } = query.state;
  const isUrgent = URGENT.addresses.test(String(query.queryKey[0]));
  const longest = isUrgent ? URGENT.longestRestMs : LONGEST_REST_MS;
  const earned = Math.min(longest, REST_FACTOR * (readTimes.get(query) ?? 0));
  const rested = Date.now() - Math.max(dataUpdatedAt, errorUpdatedAt);
  return fetchStatus === 'idle' && rested >= Math.max(SHORTEST_REST_MS, earned);
}
