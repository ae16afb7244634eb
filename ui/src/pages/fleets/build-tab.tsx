import { Package } from 'lucide-react';
import type { ReactNode } from 'react';
import type { BuildRequirements, ManifestView } from '#api';
import { path } from '../../api/client';
import { useAll, useRead } from '../../api/reads';
import { Card, More } from '../../kit/card';
import { Empty, Loaded } from '../../kit/loaded';
import { Notice, Points } from '../../kit/notice';
import { Snippet } from '../../kit/snippet';
import { Table } from '../../kit/table';
import { withShortIds } from '../../text';
import { useFleet } from './use-fleet';

export function BuildTab(): ReactNode {
  const address = path`/fleets/${useFleet().name}/requirements`;
  return (
    <Loaded read={useAll<BuildRequirements>(address)}>
      {(types) => {
        if (types.length > 0) {
          return types.map((each) => (
            <Requirements key={each.agentType} {...each} address={address} />
          ));
        }
        return (
          <Card>
            <Empty icon={Package} title="Nothing is required yet">
              Once the fleet serves a config, this lists the components that a build needs to run
              it.
            </Empty>
          </Card>
        );
      }}
    </Loaded>
  );
}

function Requirements(props: BuildRequirements & { address: string }): ReactNode {
  const { agentType, components, complete, uncounted, olderRules, plainList } = props;
  return (
    <>
      {!complete && (
        <Notice tone="unknown" title={`A build of ${agentType} may need more than this`}>
          <Points points={uncounted.map(({ name, reason }) => `${name}: ${reason}`)} />
        </Notice>
      )}
      {olderRules && (
        <Notice tone="unknown">
          Older rules derived part of this list, which may show too little.
        </Notice>
      )}
      <div className="workbench">
        <Card title={`What a build of ${agentType} needs`} isFlush>
          <Table
            label={`Components for ${agentType}`}
            rows={components}
            keyOf={({ name }) => name}
            columns={[
              { name: 'Component', cell: ({ name }) => <code>{name}</code> },
              {
                name: 'Required by',
                cell: ({ requiredBy }) => withShortIds(requiredBy.join(', ')),
              },
            ]}
            empty={<Empty title="No components are known" />}
          />
        </Card>
        <Card title="Plain list">
          <Snippet label={`plain list for ${agentType}`} text={plainList} />
          {agentType === 'otelcol' && (
            <More summary="Collector Builder manifest">
              <Manifest address={`${props.address}/builder-manifest`} />
            </More>
          )}
        </Card>
      </div>
    </>
  );
}

function Manifest({ address }: { address: string }): ReactNode {
  return (
    <Loaded read={useRead<ManifestView>(address)}>
      {({ manifest, unknown }) => (
        <>
          {unknown.length > 0 && (
            <Notice tone="unknown">
              No agent has reported the module of {unknown.join(', ')}.
            </Notice>
          )}
          <Snippet label="builder manifest" text={manifest} />
        </>
      )}
    </Loaded>
  );
}
