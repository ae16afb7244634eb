import { RotateCw, Tag } from 'lucide-react';
import type { ReactNode } from 'react';
import { Outlet } from 'react-router';
import type { RefreshView, TrackerView } from '#api';
import { useRead } from '../../api/reads';
import { Card } from '../../kit/card';
import { ActionButton } from '../../kit/change-form';
import { Empty, Loaded } from '../../kit/loaded';
import { Notice } from '../../kit/notice';
import { PageHeader, Tabs, type Place } from '../../kit/page-header';
import { Time } from '../../kit/time';
import { useRefusal } from '../../session/user';
import { SampleNotice } from './release-parts';

const PLACES: Place[] = [
  ['/releases', 'Impact on a fleet'],
  ['/releases/compare', 'Compare'],
  ['/releases/all', 'All releases'],
];

const OFFLINE = 'This server is offline, and does not look for releases.';

export function ReleasesPage(): ReactNode {
  const refusal = useRefusal('operate');
  return (
    <Loaded read={useRead<TrackerView>('/releases/status')} page="Releases">
      {(tracker) => (
        <>
          <PageHeader title="Releases" lede={<Lede {...tracker} />}>
            <ActionButton<RefreshView>
              icon={RotateCw}
              refusal={refusal ?? (tracker.state === 'offline' ? OFFLINE : undefined)}
              request={{ method: 'POST', path: '/releases/actions/refresh' }}
              done={describeRefresh}
            >
              Check now
            </ActionButton>
          </PageHeader>
          {tracker.state === 'failing' && <Failing {...tracker} />}
          <SampleNotice sample={tracker.source === 'samples'} />
          {tracker.newest ? (
            <>
              <Tabs label="Releases" places={PLACES} />
              <Outlet />
            </>
          ) : (
            <Card>
              <Empty icon={Tag} title="No release is known">
                Tidegate reads the collector’s changelogs on GitHub, and says which changes concern
                your configs.
              </Empty>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

function Lede({ state, newest, lastSuccessAt }: TrackerView): ReactNode {
  return (
    <>
      {newest && `The newest collector is ${newest}. `}
      {state === 'offline' && `${OFFLINE} `}
      {state === 'pending' && 'The first check is on its way.'}
      {lastSuccessAt && (
        <>
          Last read <Time at={lastSuccessAt} />.
        </>
      )}
    </>
  );
}

function Failing({ error, retryAt }: TrackerView): ReactNode {
  return (
    <Notice tone="warn" title="The last check failed, so newer releases may be missing">
      {error}{' '}
      {retryAt && (
        <>
          The next try is <Time at={retryAt} />.
        </>
      )}
    </Notice>
  );
}

function describeRefresh({ finished, error, newest }: RefreshView): string {
  if (!finished) return 'The check goes on. This page will show its result.';
  return error ?? `The newest release is ${newest ?? 'not known'}.`;
}
