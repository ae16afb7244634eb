import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useSettled } from '../kit/settled';
import { send, type ApiError, type Request } from './client';

export interface Preview<Answer> {
  /** The last answer, which may be for an earlier input. */
  data: Answer | undefined;
  error: ApiError | null;
  /** Whether `data` is the answer for what is on screen now. */
  isCurrent: boolean;
}

/** Sends a request that stores nothing, whenever its input has come to rest. */
export function usePreview<Answer>(request: Request | undefined): Preview<Answer> {
  const wanted = JSON.stringify(request ?? null);
  const asked = useSettled(wanted);
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ['preview', asked],
    async queryFn({ signal }) {
      return (await send<Answer>({ ...(JSON.parse(asked) as Request), signal })).data;
    },
    enabled: asked !== 'null',
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  if (!request) return { data: undefined, error: null, isCurrent: false };
  const isCurrent = asked === wanted && data !== undefined && !isPlaceholderData && !error;
  return { data, error, isCurrent };
}

/** A preview stores nothing, so it needs no precondition: the draft itself shows a conflict. */
export function dryRun(request: Request): Request {
  return { ...request, ifMatch: undefined, body: { ...request.body, dryRun: true } };
}
