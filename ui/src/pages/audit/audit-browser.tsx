import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import type { UserView } from '#api';
import { API_BASE, withQuery } from '../../api/client';
import { useAll } from '../../api/reads';
import { useFilters } from '../../kit/address';
import { Button, LinkButton } from '../../kit/button';
import { Card } from '../../kit/card';
import { optionsOf, SearchField, SelectField, TextField, type Option } from '../../kit/fields';
import { AuditTable } from '../../parts/audit-table';
import { FleetField } from '../../parts/pickers';
import { instantOf } from '../../parts/token-form';
import { useAuditRefusal } from '../../session/user';
import { words } from '../../text';

const KEYS = ['search', 'fleet', 'actor', 'action', 'outcome', 'from', 'to'] as const;
const NO_FILTERS = Object.fromEntries(KEYS.map((key) => [key, '']));

const GROUPS = [
  'agent',
  'api_token',
  'bundle',
  'config',
  'enrollment_token',
  'flag',
  'fleet',
  'proposal',
  'release',
  'rollout',
  'user',
];
const ACTIONS: Option<string>[] = [
  ['', 'Any action'],
  ...GROUPS.map((group): Option<string> => [`${group}.*`, words(group)]),
];
const OUTCOMES: Option<string>[] = [
  ['', 'Any outcome'],
  ['succeeded', 'Succeeded'],
  ['refused', 'Refused'],
];

/** The whole log, or the events of one fleet. */
export function AuditBrowser({ fleet }: { fleet?: string }): ReactNode {
  const [filters, setFilters] = useFilters(KEYS);
  const users = useAll<UserView>('/users').data?.map(({ name }) => name) ?? [];
  const chosen = fleet ?? (filters.fleet || undefined);
  const refusal = useAuditRefusal(chosen);
  const query = {
    ...filters,
    fleet: chosen,
    from: instantOf(filters.from),
    to: instantOf(filters.to),
  };
  const field = (
    key: (typeof KEYS)[number],
  ): { value: string; onChange: (value: string) => void } => ({
    value: filters[key],
    onChange: (value) => setFilters({ [key]: value }),
  });

  const actions = (
    <>
      {Object.values(filters).some(Boolean) && (
        <Button onClick={() => setFilters(NO_FILTERS)}>Clear filters</Button>
      )}
      <LinkButton
        to={withQuery(`${API_BASE}/audit/export`, query)}
        opens="download"
        icon={Download}
        refusal={refusal}
      >
        Export CSV
      </LinkButton>
    </>
  );
  return (
    <>
      <SearchField
        label="Search the audit log"
        placeholder="Search actors, subjects, reasons and details"
        {...field('search')}
      />
      <div className="toolbar">
        {!fleet && <FleetField label="Fleet" none="All fleets" {...field('fleet')} />}
        <SelectField
          label="Actor"
          options={[['', 'Anyone'], ...optionsOf(users)]}
          {...field('actor')}
        />
        <SelectField label="Action" options={ACTIONS} {...field('action')} />
        <SelectField label="Outcome" options={OUTCOMES} {...field('outcome')} />
        <TextField label="From" type="datetime-local" {...field('from')} />
        <TextField label="To" type="datetime-local" {...field('to')} />
      </div>
      <Card title="Events" actions={actions} isFlush>
        <AuditTable query={query} fleet={chosen} />
      </Card>
    </>
  );
}
