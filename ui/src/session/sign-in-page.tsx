import { useEffect, type ReactNode } from 'react';
import { useLocation, useNavigate, useSearchParams } from 'react-router';
import { Notice } from '../kit/notice';
import logo from '../logo.svg';
import { SignInForm } from './sign-in-form';
import { recall, remember } from './storage';

const WANTED = 'wanted-page';
const WANTED_FOR_MS = 10 * 60_000;

/** It stands in for the page that was asked for, whose address therefore stays. */
export function SignInPage(): ReactNode {
  const { pathname, search } = useLocation();
  const [params] = useSearchParams();
  useEffect(() => {
    if (pathname === '/sign-in') return;
    remember(WANTED, { address: pathname + search, until: Date.now() + WANTED_FOR_MS });
  }, [pathname, search]);

  return (
    <main className="sign-in">
      <title>Sign in · Tidegate</title>
      <img src={logo} alt="" width={40} height={40} />
      <h1>Sign in to Tidegate</h1>
      {params.get('link') === 'invalid' && (
        <Notice tone="warn">That link is not valid. Take the one that dev printed last.</Notice>
      )}
      <SignInForm />
      <p className="hint">
        No password yet? Use an API token, or the link that <code>tidegate dev</code> prints.
      </p>
    </main>
  );
}

/** The link of `dev` leads to the overview, so the page that was asked for is taken up there. */
export function ReturnToWantedPage(): ReactNode {
  const navigate = useNavigate();
  useEffect(() => {
    const wanted = recall<{ address: string; until: number }>(WANTED);
    remember(WANTED, undefined);
    if (!wanted || wanted.until < Date.now() || location.pathname !== '/') return;
    void navigate(wanted.address, { replace: true });
  }, [navigate]);
  return null;
}
