import { useMutation } from '@tanstack/react-query';
import { useRef } from 'react';
import { useNavigate } from 'react-router';
import type { HeldChangeView } from '#api';
import { toast } from '../kit/toasts';
import { path, send, type ApiError, type Reply, type Request } from './client';
import { deleteUnread } from './deletion';
import { queryClient } from './reads';

export interface Outcomes<Answer> {
  /** What a toast says once the change is made. */
  done?: string | ((answer: Answer) => string);
  onDone?: (answer: Answer) => void;
  /** The server has the change, whether it is made or waits for a reviewer. */
  onAccepted?: () => void;
  onRefused?: (error: ApiError) => void;
}

export interface Change {
  run: (request: Request) => void;
  isBusy: boolean;
  error: ApiError | null;
}

/** Sends a change. If it has to wait for a reviewer, its proposal opens. */
export function useChange<Answer = unknown>(outcomes: Outcomes<Answer> = {}): Change {
  const navigate = useNavigate();
  const unanswered = useRef<{ request: string; key: string }>(undefined);

  // A second try after a lost answer carries the same key, and so cannot act twice.
  function keyFor(request: Request): string {
    const text = JSON.stringify(request);
    if (unanswered.current?.request !== text) {
      const key = crypto.getRandomValues(new Uint32Array(4)).join('-');
      unanswered.current = { request: text, key };
    }
    return unanswered.current.key;
  }

  const mutation = useMutation({
    async mutationFn(request: Request) {
      const idempotencyKey = keyFor(request);
      const change = (): Promise<Reply<Answer>> => send({ ...request, idempotencyKey });
      if (request.method === 'DELETE') return deleteUnread(queryClient, request.path, change);
      const reply = await change();
      // Or the next edit could start from the ETag that this one has just outdated.
      if (request.ifMatch) await readAgain(request.path);
      return reply;
    },
    onSuccess({ status, data }) {
      const { done, onDone, onAccepted } = outcomes;
      unanswered.current = undefined;
      onAccepted?.();
      const proposal = status === 202 ? (data as HeldChangeView).proposal : undefined;
      if (proposal?.state === 'waiting_approval') {
        toast('Nothing has changed yet: this waits for a reviewer.');
        void navigate(path`/proposals/${proposal.id}`);
        return;
      }
      if (done) toast(typeof done === 'string' ? done : done(data));
      onDone?.(data);
    },
    onError(error) {
      // The cause may be that things have changed since the preview.
      void queryClient.invalidateQueries({ queryKey: ['preview'] });
      outcomes.onRefused?.(error);
    },
    onSettled: refreshReads,
  });
  return { run: mutation.mutate, isBusy: mutation.isPending, error: mutation.error };
}

function readAgain(resource: string): Promise<void> {
  return queryClient.invalidateQueries({
    predicate: ({ queryKey }) => String(queryKey[0]).split('?')[0] === resource,
  });
}

function refreshReads(): void {
  void queryClient.invalidateQueries({
    predicate: ({ queryKey }) => String(queryKey[0]).startsWith('/'),
  });
}
