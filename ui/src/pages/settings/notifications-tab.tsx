import { Bell } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChannelView, DeliveryView } from '#api';
import { path } from '../../api/client';
import { usePaged } from '../../api/reads';
import { useFilters } from '../../kit/address';
import { Card, Chips } from '../../kit/card';
import { ActionButton } from '../../kit/change-form';
import { Empty } from '../../kit/loaded';
import { Status } from '../../kit/status';
import { PagedTable, type Column } from '../../kit/table';
import { Time } from '../../kit/time';
import { StateField } from '../../parts/pickers';
import { useRefusal } from '../../session/user';
import { words } from '../../text';

const STATES: DeliveryView['state'][] = ['pending', 'delivered', 'failed'];

const CHANNEL_COLUMNS: Column<ChannelView>[] = [
  { name: 'Channel', cell: ({ name }) => <strong>{name}</strong> },
  { name: 'Type', cell: ({ type }) => words(type) },
  { name: 'Events', cell: ({ events }) => <Chips items={events} /> },
  { name: 'From severity', kind: 'minor', cell: ({ minSeverity }) => words(minSeverity) },
  { name: 'Pending', kind: 'number', cell: ({ pending }) => pending },
  {
    name: 'Failed',
    kind: 'number',
    cell: ({ failed }) => (failed > 0 ? <Status state="failed">{failed}</Status> : 0),
  },
  {
    name: 'Last delivered',
    kind: 'minor',
    cell: ({ lastDeliveredAt: at }) => (at ? <Time at={at} /> : 'Never'),
  },
  {
    name: 'Actions',
    kind: 'actions',
    cell: ({ name }) => (
      <Send address={path`/notifications/channels/${name}/actions/test`}>Send a test</Send>
    ),
  },
];

const DELIVERY_COLUMNS: Column<DeliveryView>[] = [
  {
    name: 'Message',
    kind: 'wide',
    cell: ({ title, error }) => (
      <>
        {title}
        {error && <p className="error-text">{error}</p>}
      </>
    ),
  },
  { name: 'Channel', cell: ({ channel }) => channel },
  { name: 'State', cell: ({ state }) => <Status state={state} /> },
  { name: 'Attempts', kind: 'number', cell: ({ attempts }) => attempts },
  { name: 'Raised', cell: ({ createdAt }) => <Time at={createdAt} /> },
  {
    name: 'Actions',
    kind: 'actions',
    cell: ({ id, state }) =>
      state === 'failed' && (
        <Send address={path`/notifications/deliveries/${id}/actions/retry`}>Retry</Send>
      ),
  },
];

export function NotificationsTab(): ReactNode {
  const [filters, setFilters] = useFilters(['state']);
  const filter = (
    <StateField
      states={STATES}
      value={filters.state}
      onChange={(state) => setFilters({ state })}
      hidesLabel
    />
  );
  return (
    <>
      <Card title="Channels" isFlush>
        <PagedTable
          label="Channels"
          paging={usePaged<ChannelView>('/notifications/channels')}
          columns={CHANNEL_COLUMNS}
          keyOf={({ name }) => name}
          empty={
            <Empty icon={Bell} title="No channels">
              To hear of waiting approvals in Slack, Teams or a webhook, add one to{' '}
              <code>notifications.channels</code> in the server’s settings.
            </Empty>
          }
        />
      </Card>
      <Card title="Deliveries" hint="Of the last 30 days" actions={filter} isFlush>
        <PagedTable
          label="Deliveries"
          paging={usePaged<DeliveryView>('/notifications/deliveries', filters)}
          columns={DELIVERY_COLUMNS}
          keyOf={({ id }) => id}
          empty={<Empty title="No deliveries" />}
        />
      </Card>
    </>
  );
}

function Send({ address, children }: { address: string; children: string }): ReactNode {
  return (
    <ActionButton<DeliveryView>
      refusal={useRefusal('operate')}
      request={{ method: 'POST', path: address }}
      done={({ state, error }) =>
        state === 'delivered' ? 'Delivered.' : (error ?? 'It is on its way.')
      }
    >
      {children}
    </ActionButton>
  );
}
