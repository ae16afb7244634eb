import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ProposalDiffView, ProposalView, WaveSpec } from '#api';
import { API_BASE, path } from '../../api/client';
import { useRead } from '../../api/reads';
import { describeSelector } from '../../forms/conditions';
import { useSegment } from '../../kit/address';
import { LinkButton } from '../../kit/button';
import { Card, Chips, Facts } from '../../kit/card';
import { Loaded } from '../../kit/loaded';
import { Notice, Warnings } from '../../kit/notice';
import { PageHeader } from '../../kit/page-header';
import { signOf, Status } from '../../kit/status';
import { Time } from '../../kit/time';
import { FileDiffs } from '../../parts/diffs';
import { AgentLink, FleetLink, VersionChange, VersionLink, WorkflowLink } from '../../parts/links';
import { useAuditRefusal, useUser } from '../../session/user';
import { counted, words } from '../../text';
import { PlanSteps } from '../clusters/plan-steps';
import { FleetImpact } from '../releases/impact-report';
import { EXECUTORS } from '../upgrades/executors';
import { POLICY_MEANINGS } from './policies';
import { reachOf } from './reach';
import { Review } from './review';
import { Targets } from './targets';

export function ProposalPage(): ReactNode {
  const read = useRead<ProposalView>(path`/proposals/${useSegment('id')}`);
  return (
    <Loaded read={read} page="Proposal">
      {(proposal) => <Proposal key={proposal.id} proposal={proposal} />}
    </Loaded>
  );
}

function Proposal({ proposal }: { proposal: ProposalView }): ReactNode {
  const { summary, state, reason, advice, requester, createdAt, endedAt } = proposal;
  const { change, result } = proposal;
  const rolloutLink = result?.rollout && (
    <LinkButton to={path`/rollouts/${result.rollout}`} tone="primary">
      Follow the rollout
    </LinkButton>
  );
  return (
    <>
      <PageHeader
        title={summary}
        trail={[['/proposals', 'Proposals']]}
        badges={<Status state={state} isBadge />}
        lede={
          <>
            {requester} proposed it <Time at={createdAt} />.
          </>
        }
      >
        <WorkflowLink url={proposal.workflowUrl} />
        {endedAt && <Evidence {...proposal} />}
      </PageHeader>
      <Notice
        tone={signOf(state).tone}
        actions={endedAt ? rolloutLink : <Review proposal={proposal} />}
      >
        {reason} {advice}
      </Notice>
      {proposal.steps && <PlanSteps steps={proposal.steps} />}
      <div className="columns">
        <Terms {...proposal} />
        <Preflight {...proposal} />
      </div>
      <Differences id={proposal.id} />
      {change.operation === 'upgrade' && !endedAt && (
        <FleetImpact fleet={change.fleet} {...change.range} isBrief />
      )}
      {proposal.targets.length > 0 && <Targets proposal={proposal} />}
    </>
  );
}

function Evidence({ id, fleets }: ProposalView): ReactNode {
  const { owns } = useUser();
  const refusal = useAuditRefusal(fleets.find((fleet) => owns.includes(fleet)) ?? null);
  const address = API_BASE + path`/proposals/${id}/evidence`;
  return (
    <LinkButton to={address} opens="download" icon={Download} refusal={refusal}>
      Evidence
    </LinkButton>
  );
}

function Terms({
  change,
  motive,
  review,
  state,
  expiresAt,
  batches,
  digest,
}: ProposalView): ReactNode {
  const upgrade = change.operation === 'upgrade' ? change : undefined;
  const membership = 'configPolicy' in change ? change : undefined;
  return (
    <Card title="What is asked">
      <Facts
        facts={{
          Why: motive,
          [membership?.to ? 'From' : 'Fleet']: 'fleet' in change && (
            <FleetLink name={change.fleet} />
          ),
          Cluster: 'cluster' in change && (
            <Link to={path`/clusters/${change.cluster}`}>{change.cluster}</Link>
          ),
          'Timeout of a step': 'steps' in change && change.timeout,
          To: membership?.to && <FleetLink name={membership.to} />,
          Agent: 'agent' in change && <AgentLink id={change.agent} name={change.agentName} />,
          Config: membership && POLICY_MEANINGS[membership.configPolicy],
          Version: 'version' in change && change.version && <VersionLink id={change.version} />,
          Collector: upgrade && `${upgrade.collector.distribution} ${upgrade.collectorVersion}`,
          Executor: upgrade && EXECUTORS[upgrade.collector.executor].label,
          Packages: upgrade?.collector.packageUrl,
          Impact: upgrade?.impact,
          Waves: 'policy' in change && <Chips items={change.policy.waves.map(describeWave)} />,
          Soak: 'policy' in change && change.policy.soak,
          'Failures allowed':
            'policy' in change && `${change.policy.maxFailed}, then ${change.policy.onFailure}`,
          'Typed phrase': 'confirm' in change && change.confirm,
          Pace:
            membership &&
            batches > 0 &&
            `${counted(batches, 'batch', 'batches')} of up to ${membership.batchSize}`,
          Expires: state === 'waiting_approval' && <Time at={expiresAt} />,
          Review: review && `${words(review.verdict)} by ${review.reviewer}`,
          'Their reason': review?.reason,
          Digest: <code title={digest}>{digest.slice(0, 16)}</code>,
        }}
      />
    </Card>
  );
}

function describeWave({ size = 'the rest', approval, match }: WaveSpec): string {
  return [size, ...describeSelector(match), approval && 'on approval'].filter(Boolean).join(', ');
}

function Preflight(proposal: ProposalView): ReactNode {
  const { warnings } = proposal.preview;
  return (
    <Card title="Preflight" hint="As checked when it was proposed">
      <p>
        It reaches <strong>{reachOf(proposal)}</strong>.
      </p>
      {warnings.length === 0 && <Status state="passed">Every check passed.</Status>}
      <Warnings warnings={warnings} />
    </Card>
  );
}

function Differences({ id }: { id: string }): ReactNode {
  const read = useRead<ProposalDiffView>(path`/proposals/${id}/diff`, {}, { isFinal: true });
  return (
    <Loaded read={read}>
      {({ files, versions }) => (
        <>
          {files.length > 0 && (
            <Card title="What changes" isFlush>
              <FileDiffs files={files} />
            </Card>
          )}
          {versions.map((diff) => (
            <Card
              key={`${diff.from}/${diff.to}`}
              title="Config"
              hint={<VersionChange {...diff} />}
              isFlush
            >
              <FileDiffs {...diff} />
            </Card>
          ))}
        </>
      )}
    </Loaded>
  );
}
