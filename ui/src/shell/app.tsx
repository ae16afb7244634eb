import { useIsFetching } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { Outlet, ScrollRestoration } from 'react-router';
import type { CallerView } from '#api';
import { useLiveUpdates } from '../api/live';
import { queryClient, SIGN_IN, useRead } from '../api/reads';
import { Dialog } from '../kit/dialog';
import { Loaded } from '../kit/loaded';
import { Notice } from '../kit/notice';
import { Toasts } from '../kit/toasts';
import { SignInForm } from '../session/sign-in-form';
import { ReturnToWantedPage, SignInPage } from '../session/sign-in-page';
import { UserContext } from '../session/user';
import { Navigation } from './navigation';

export function App(): ReactNode {
  const signIn = useRead<{ user: CallerView | null }>(SIGN_IN);
  const current = signIn.data?.user;
  // The pages stay when a sign-in ends, so that nothing typed into them is lost.
  const [user, setUser] = useState(current);
  if (current && current !== user) {
    // What one user was shown, such as a config's secrets, is not for the next.
    if (user && user.name !== current.name) location.reload();
    else setUser(current);
  }
  const isLive = useLiveUpdates(Boolean(current));
  useFreshReadsFor(user);

  if (!user && signIn.data) return <SignInPage />;
  if (!user) {
    return (
      <main className="sign-in">
        <Loaded read={signIn}>{() => null}</Loaded>
      </main>
    );
  }
  return (
    <UserContext value={user}>
      <a className="skip-link" href="#content">
        Skip to the content
      </a>
      <div className="shell">
        <Navigation />
        <Content>
          {!isLive && current && (
            <Notice tone="warn">Not live: this may be out of date. Reconnecting…</Notice>
          )}
          <Outlet />
        </Content>
      </div>
      {!current && (
        <Dialog title="Sign in again">
          <p>Your sign-in has ended. Your unsaved edits are kept.</p>
          <SignInForm lastUser={user.name} />
        </Dialog>
      )}
      <Toasts />
      <ReturnToWantedPage />
      <ScrollRestoration />
    </UserContext>
  );
}

/** What is masked depends on the user's rights, even in a version, which is otherwise read once. */
function useFreshReadsFor(user: CallerView | null | undefined): void {
  const rights = user && JSON.stringify([user.role, user.owns]);
  useEffect(() => (rights ? () => void queryClient.invalidateQueries() : undefined), [rights]);
}

/** Busy while something on it is read for the first time. Refreshes do not count. */
function Content({ children }: { children: ReactNode }): ReactNode {
  const loading = useIsFetching({ predicate: ({ state }) => state.status === 'pending' });
  return (
    <main id="content" tabIndex={-1} aria-busy={loading > 0}>
      {children}
    </main>
  );
}
