import type { ReactNode } from 'react';
import { useLocation } from 'react-router';
import type { SingleSignOnView } from '#api';
import { withQuery } from '../api/client';
import { useRead } from '../api/reads';
import { Notice } from '../kit/notice';

/** Read once, since the server tells of a refusal only once. */
export function useSingleSignOn(): SingleSignOnView | undefined {
  const read = useRead<{ oidc: SingleSignOnView | null }>('/sign-in/oidc', {}, { isFinal: true });
  return read.data?.oidc ?? undefined;
}

export function SingleSignOn({ label, startUrl, refusal }: SingleSignOnView): ReactNode {
  const { pathname, search, hash } = useLocation();
  const address = withQuery(startUrl, { returnTo: pathname + search + hash });
  return (
    <>
      {refusal && (
        <Notice tone="bad" isAlert>
          {refusal}
        </Notice>
      )}
      <a className="button primary" href={address}>
        {label}
      </a>
      <p className="hint">Or, as a local user:</p>
    </>
  );
}
