import { Boxes, GitPullRequest, House, LogOut, Menu, ScrollText, Server } from 'lucide-react';
import { Network, Settings, SunMoon, Tag, Waves, X, type LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, NavLink } from 'react-router';
import type { Page } from '#api';
import { useChange } from '../api/changes';
import { path } from '../api/client';
import { useRead } from '../api/reads';
import { Button, IconButton } from '../kit/button';
import { Dialog } from '../kit/dialog';
import { toast } from '../kit/toasts';
import logo from '../logo.svg';
import { countDrafts } from '../session/drafts';
import { leaveNothingBehind, useSignOutInOtherTabs } from '../session/sign-out';
import { useUser } from '../session/user';
import { counted } from '../text';
import { switchTheme } from './theme';

const SECTIONS: { to: string; label: string; Icon: LucideIcon; hasApprovals?: boolean }[] = [
  { to: '/', label: 'Overview', Icon: House },
  { to: '/agents', label: 'Agents', Icon: Server },
  { to: '/fleets', label: 'Fleets', Icon: Boxes },
  { to: '/rollouts', label: 'Rollouts', Icon: Waves, hasApprovals: true },
  { to: '/proposals', label: 'Proposals', Icon: GitPullRequest, hasApprovals: true },
  { to: '/releases', label: 'Releases', Icon: Tag },
  { to: '/clusters', label: 'Clusters', Icon: Network },
  { to: '/audit', label: 'Audit', Icon: ScrollText },
  { to: '/settings', label: 'Settings', Icon: Settings },
];

export function Navigation(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const user = useUser();
  return (
    <header className="sidebar" data-open={isOpen}>
      <div className="brand">
        <Link to="/">
          <img src={logo} alt="" width={24} height={24} />
          Tidegate
        </Link>
        <IconButton
          label="Menu"
          icon={isOpen ? X : Menu}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        />
      </div>
      <nav aria-label="Sections">
        {SECTIONS.map(({ to, label, Icon, hasApprovals }) => (
          <NavLink key={to} to={to} end={to === '/'} onClick={() => setOpen(false)}>
            <Icon aria-hidden />
            {label}
            {hasApprovals && <WaitingCount list={to} />}
          </NavLink>
        ))}
      </nav>
      <div className="account">
        <div>
          <Link to={path`/settings/users/${user.name}`} onClick={() => setOpen(false)}>
            <strong>{user.name}</strong>
          </Link>
          <span className="hint">{user.role}</span>
        </div>
        <IconButton label="Switch between light and dark" icon={SunMoon} onClick={switchTheme} />
        <SignOut user={user.name} />
      </div>
    </header>
  );
}

function WaitingCount({ list }: { list: string }): ReactNode {
  const waiting = useRead<Page<unknown>>(list, { state: 'waiting_approval', limit: 1 }).data?.total;
  if (!waiting) return null;
  return (
    <span className="waiting-count">
      {waiting}
      <span className="visually-hidden"> waiting for approval</span>
    </span>
  );
}

function SignOut({ user }: { user: string }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  useSignOutInOtherTabs();
  const change = useChange({
    onDone: () => leaveNothingBehind(user),
    onRefused: (error) => toast(error.message),
  });
  const signOut = (): void => change.run({ method: 'POST', path: '/sign-out' });
  return (
    <>
      <IconButton
        label="Sign out"
        icon={LogOut}
        onClick={() => (countDrafts(user) > 0 ? setAsking(true) : signOut())}
      />
      {isAsking && (
        <Dialog title="Sign out" onClose={() => setAsking(false)}>
          <p>This discards {counted(countDrafts(user), 'unsaved edit')} in this browser.</p>
          <div className="dialog-actions">
            <Button tone="danger" onClick={signOut} isBusy={change.isBusy}>
              Discard and sign out
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
