import type { ReactNode } from 'react';
import type { ForecastView, RolloutView } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { useSegment } from '../../kit/address';
import { LinkButton } from '../../kit/button';
import { Card, Chips, Facts } from '../../kit/card';
import { Loaded } from '../../kit/loaded';
import { Notice } from '../../kit/notice';
import { PageHeader } from '../../kit/page-header';
import { signOf, Status } from '../../kit/status';
import { Time } from '../../kit/time';
import { AuditTable } from '../../parts/audit-table';
import { VersionDiff } from '../../parts/diffs';
import { FleetLink, useSubject, VersionChange, VersionLink, WorkflowLink } from '../../parts/links';
import { counted, withShortIds } from '../../text';
import { FleetImpact } from '../releases/impact-report';
import { UpgradeCard } from '../upgrades/upgrade-card';
import { Abandon, Decisions, isGoingForward, WayBack } from './decisions';
import { Targets } from './targets';
import { Waves } from './waves';

export function RolloutPage(): ReactNode {
  const read = useRead<RolloutView>(path`/rollouts/${useSegment('id')}`);
  return (
    <Loaded read={read} page="Rollout">
      {(rollout) => <Rollout key={rollout.id} rollout={rollout} />}
    </Loaded>
  );
}

function Rollout({ rollout }: { rollout: RolloutView }): ReactNode {
  const { id, fleet, version, fromVersion, upgrade, state, reason, requester, createdAt } = rollout;
  const enabled = isGoingForward(rollout);
  const forecastRead = useRead<ForecastView>(path`/rollouts/${id}/forecast`, {}, { enabled });
  const forecast = enabled ? forecastRead.data : undefined;
  const lede = (
    <>
      {requester} started it in <FleetLink name={fleet} />, <Time at={createdAt} />.
    </>
  );

  return (
    <>
      <PageHeader
        title={`${useSubject(rollout)} to ${fleet}`}
        trail={[['/rollouts', 'Rollouts']]}
        badges={<Status state={state} isBadge />}
        lede={lede}
      >
        <WorkflowLink url={rollout.workflowUrl} />
      </PageHeader>
      <Notice
        tone={signOf(state).tone}
        actions={enabled ? <Decisions {...{ rollout, forecast }} /> : actionAfterwards(rollout)}
      >
        {withShortIds(reason)}
      </Notice>
      <Waves rollout={rollout} forecast={forecast} />
      <Errors failures={rollout.failures} />
      {version && (
        <Card title="What changes" hint={<VersionChange from={fromVersion} to={version} />} isFlush>
          <VersionDiff from={fromVersion} to={version} />
        </Card>
      )}
      {upgrade && <UpgradeCard upgrade={upgrade} version={rollout.collectorVersion} />}
      {upgrade && enabled && <FleetImpact fleet={fleet} {...upgrade.range} isBrief />}
      <div className="workbench">
        <Targets rollout={rollout} />
        <PolicyCard {...rollout} />
      </div>
      <Card title="History" isFlush>
        <AuditTable query={{ subject: `rollout/${id}` }} fleet={fleet} limit={10} />
      </Card>
    </>
  );
}

function actionAfterwards(rollout: RolloutView): ReactNode {
  const { state, upgrade, replacedBy } = rollout;
  if (state === 'completed') return <WayBack rollout={rollout} />;
  if (replacedBy) {
    return <LinkButton to={path`/rollouts/${replacedBy}`}>See the newer rollout</LinkButton>;
  }
  return upgrade && state === 'rolling_back' && <Abandon rollout={rollout} />;
}

function Errors({ failures }: Pick<RolloutView, 'failures'>): ReactNode {
  if (failures.length === 0) return null;
  return (
    <Card title="Errors" isFlush>
      <ul className="items">
        {failures.map(({ error, count }) => (
          <li key={error}>
            <Status state="failed">{counted(count, 'agent')}</Status>
            <p className="error-text">{error}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function PolicyCard(rollout: RolloutView): ReactNode {
  const { policy, upgrade, supersededBy, endedAt } = rollout;
  const windows = policy.windows.map(({ days, from, to, zone = 'UTC' }) =>
    [days?.join(','), `${from}–${to}`, zone].filter(Boolean).join(' '),
  );
  return (
    <Card title="Policy">
      <Facts
        facts={{
          Soak: policy.soak,
          'Failures allowed': `${policy.maxFailed} in a wave`,
          'On more': policy.onFailure === 'rollback' ? 'Roll back' : 'Pause',
          'At a time': policy.maxConcurrent,
          'Apply timeout': upgrade?.executor === 'manual' ? 'None' : policy.applyTimeout,
          'Offline grace': policy.offlineGrace,
          'Unknown builds': !upgrade && (policy.allowUnknown ? 'Admitted' : 'Not admitted'),
          'Impact when decided': !isGoingForward(rollout) && upgrade?.impact,
          Windows: windows.length > 0 && <Chips items={windows} />,
          'Superseded by':
            supersededBy &&
            (upgrade ? `Collector ${supersededBy}` : <VersionLink id={supersededBy} />),
          Ended: endedAt && <Time at={endedAt} isExact />,
        }}
      />
    </Card>
  );
}
