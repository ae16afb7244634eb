import type { ReactNode } from 'react';
import { Outlet } from 'react-router';
import { PageHeader, Tabs, type Place } from '../../kit/page-header';

const PLACES: Place[] = [
  ['/settings', 'Enrollment tokens'],
  ['/settings/users', 'Users'],
  ['/settings/notifications', 'Notifications'],
  ['/settings/git', 'Git'],
];

export function SettingsPage(): ReactNode {
  return (
    <>
      <PageHeader title="Settings" />
      <Tabs label="Settings" places={PLACES} />
      <Outlet />
    </>
  );
}
