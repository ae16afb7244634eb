import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { AuditEventView } from '#api';
import { path, type Query } from '../api/client';
import { usePaged } from '../api/reads';
import { TextDiff } from '../code';
import { Chips, Facts } from '../kit/card';
import { DialogButton } from '../kit/dialog-button';
import { Empty } from '../kit/loaded';
import { Status } from '../kit/status';
import { PagedTable, type Column } from '../kit/table';
import { Time } from '../kit/time';
import { useAuditRefusal } from '../session/user';
import { shortId } from '../text';
import { AgentSample } from './links';

const HAS_PAGE = /^(agent|fleet|rollout|proposal|version)\/([^/]+)$/;
const LONGEST_NAME = 25;

const COLUMNS: Column<AuditEventView>[] = [
  { name: 'Time', cell: ({ time }) => <Time at={time} isExact /> },
  { name: 'Actor', cell: ({ actor }) => actor },
  {
    name: 'Action',
    cell: ({ action, outcome }) => (
      <>
        <code>{action}</code> {outcome === 'refused' && <Status state="refused" isBadge />}
      </>
    ),
  },
  { name: 'Subject', cell: (event) => <Subject {...event} /> },
  { name: 'Reason', kind: 'wide', cell: ({ reason }) => reason },
  {
    name: 'Details',
    kind: 'actions',
    cell: (event) => (
      <DialogButton
        label="Details"
        subject={`of event ${event.seq}`}
        title={`Event ${event.seq}`}
        tone="quiet"
        isWide
      >
        {() => <Details {...event} />}
      </DialogButton>
    ),
  },
];

interface AuditTableProps {
  query: Query;
  /** The fleet whose owners may read these events. Null for none, and undefined for any. */
  fleet?: string | null;
  limit?: number;
}

export function AuditTable({ fleet, ...events }: AuditTableProps): ReactNode {
  const refusal = useAuditRefusal(fleet);
  if (refusal) return <Empty title="Not for your role">{refusal}</Empty>;
  return <Events {...events} />;
}

function Events({ query, limit }: AuditTableProps): ReactNode {
  return (
    <PagedTable
      label="Audit events"
      paging={usePaged<AuditEventView>('/audit', query, limit)}
      columns={COLUMNS}
      keyOf={({ seq }) => seq}
      empty={<Empty icon={ScrollText} title="No events" />}
    />
  );
}

function Subject({ subject, outcome }: AuditEventView): ReactNode {
  const [, kind, id] = HAS_PAGE.exec(subject) ?? [];
  if (!kind || !id || outcome === 'refused') return subject;
  const label = `${kind} ${kind !== 'fleet' && id.length > LONGEST_NAME ? shortId(id) : id}`;
  return <Link to={path`/${`${kind}s`}/${id}`}>{label}</Link>;
}

function Details(event: AuditEventView): ReactNode {
  const [before, after] = [event.before, event.after].map((state) =>
    state === null ? '' : JSON.stringify(state, null, 2),
  );
  const agents = event.agents.map((id) => ({ id, name: null }));
  return (
    <>
      <Facts
        facts={{
          Time: <Time at={event.time} isExact />,
          Actor: event.actor,
          Action: <code>{event.action}</code>,
          Outcome: <Status state={event.outcome} />,
          Subject: event.subject,
          Reason: event.reason,
          Fleets: event.fleets.join(', '),
          Agents: agents.length > 0 && <AgentSample agents={agents} total={agents.length} />,
          Hash: <Chips items={[event.hash]} />,
        }}
      />
      {(before || after) && (
        <div className="framed-code">
          <TextDiff label="What changed" before={before} after={after} />
        </div>
      )}
    </>
  );
}
