import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FleetView, Page, VersionSummaryView, VersionView } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { useFilters, useSegment } from '../../kit/address';
import { LinkButton } from '../../kit/button';
import { Card } from '../../kit/card';
import { SelectField, type Option } from '../../kit/fields';
import { Loaded } from '../../kit/loaded';
import { PageHeader } from '../../kit/page-header';
import { Time } from '../../kit/time';
import { VersionDiff } from '../../parts/diffs';
import { configPath, useVersion } from '../../parts/links';
import { shortId, words } from '../../text';
import { DeliveryButtons } from './delivery-buttons';
import { VersionBadges } from './editor-parts';
import { History } from './history';
import { VersionBody } from './version-body';

export function VersionPage(): ReactNode {
  return (
    <Loaded read={useVersion(useSegment('id'))} page="Version">
      {(version) => <Version key={version.id} version={version} />}
    </Loaded>
  );
}

function Version({ version }: { version: VersionView }): ReactNode {
  const { id, fleet, kind, name, author, message, createdAt } = version;
  const lede = (
    <>
      {author} saved it <Time at={createdAt} />
      {message ? `: ${message}` : '.'}
    </>
  );
  return (
    <>
      <PageHeader
        title={`${name}@${shortId(id)}`}
        trail={[
          ['/fleets', 'Fleets'],
          [path`/fleets/${fleet}`, fleet],
          [configPath(version), name],
        ]}
        badges={<VersionBadges version={version} />}
        lede={lede}
      >
        <LinkButton to={configPath(version)} icon={Pencil}>
          {words(kind)}
        </LinkButton>
        <DeliveryButtons version={version} />
      </PageHeader>
      <Comparison version={version} />
      <VersionBody version={version} />
      <History version={version} />
    </>
  );
}

function Comparison({ version }: { version: VersionView }): ReactNode {
  const [filters, setFilters] = useFilters(['from']);
  const list =
    useRead<Page<VersionSummaryView>>(`${configPath(version)}/versions`).data?.items ?? [];
  const served = useRead<FleetView>(path`/fleets/${version.fleet}`).data?.defaults[
    version.agentType
  ];
  const labels = new Map(list.map(({ id, name }) => [id, `${name}@${shortId(id)}`]));
  if (version.parent) labels.set(version.parent, 'The version before');
  if (served) labels.set(served, 'The default');
  labels.delete(version.id);

  const options: Option<string>[] = [...labels];
  const from = filters.from || (version.parent ?? options[0]?.[0]);
  if (!from) return null;
  const picker = (
    <SelectField
      label="Compare with"
      options={options}
      value={from}
      onChange={(id) => setFilters({ from: id })}
      hidesLabel
    />
  );
  return (
    <Card title="Compared with" actions={picker} isFlush>
      <VersionDiff from={from} to={version.id} />
    </Card>
  );
}
