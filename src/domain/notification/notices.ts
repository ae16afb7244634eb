import type { Actor } from '../access/authority.js';
import type { Finding } from '../config/finding.js';
import { shortRevision } from '../gitops/revision.js';
import { summaryOf } from '../proposal/describe.js';
import type { Proposal } from '../proposal/model.js';
import type { Rollout } from '../rollout/model.js';
import { counted } from '../text.js';
import type { Notice } from './model.js';

type Fields = Notice['fields'];

const ROLLOUT_NEWS = {
  started: 'started',
  waiting_approval: 'waits for approval',
  paused: 'paused',
  failed: 'failed, and is rolling back',
  completed: 'completed',
  rolled_back: 'was rolled back',
  rollback_failed: 'could not be rolled back on all agents',
};

export type RolloutNews = keyof typeof ROLLOUT_NEWS;

export interface RolloutFacts {
  /** The name of the config or bundle, or the collector with its version. */
  name: string;
  /** How many the news is about. */
  agents?: number;
  /** What most of the failed agents said, redacted. */
  error?: string;
}

export function rolloutNotice(news: RolloutNews, rollout: Rollout, facts: RolloutFacts): Notice {
  const { id, fleet, version, upgrade, wave, waves, requester } = rollout;
  const subject = upgrade ? { collectorVersion: version } : { config: facts.name, version };
  const isToDecide = news === 'started' || news === 'waiting_approval';
  const event = `rollout.${news}` as const;
  return {
    key: [event, id, ...occasionOf(news, rollout)].join('/'),
    event,
    title: `Rollout of ${facts.name} to fleet ${fleet} ${ROLLOUT_NEWS[news]}`,
    summary: rolloutSummary(news, rollout, facts),
    path: `/rollouts/${id}`,
    fields: present({
      fleet,
      rollout: id,
      ...subject,
      wave: `${wave} of ${waves.length}`,
      requester,
      agents: facts.agents,
      error: facts.error,
      impact: isToDecide ? upgrade?.impact : undefined,
    }),
  };
}

/** What tells apart the news that one rollout can have several times. */
function occasionOf(news: RolloutNews, { wave, epoch, pauseCause }: Rollout): unknown[] {
  if (news === 'waiting_approval') return [wave];
  return news === 'paused' ? [epoch, pauseCause] : [];
}

function rolloutSummary(news: RolloutNews, rollout: Rollout, facts: RolloutFacts): string {
  const { requester, wave, waves, reason } = rollout;
  const agents = counted(facts.agents ?? 0, 'agent');
  if (news === 'started') {
    return `${requester} is rolling out ${facts.name} to ${agents}, in ${counted(waves.length, 'wave')}.`;
  }
  if (news !== 'waiting_approval') return reason;
  return `${requester} is rolling out ${facts.name}. Approving wave ${wave} sends it to ${agents}.`;
}

const PROPOSAL_NEWS = {
  waiting_approval: 'Waiting for approval',
  completed: 'Completed',
  failed: 'Failed',
};

export function proposalNotice(news: keyof typeof PROPOSAL_NEWS, proposal: Proposal): Notice {
  const { id, change, preview, requester, reason, advice } = proposal;
  const isWaiting = news === 'waiting_approval';
  const cluster = 'cluster' in change ? change.cluster : undefined;
  const reach = cluster ? `cluster ${cluster}` : counted(preview.agents, 'agent');
  const request = `${requester} asks for this change, which reaches ${reach}.`;
  return {
    key: `proposal.${news}/${id}`,
    event: `proposal.${news}`,
    title: `${PROPOSAL_NEWS[news]}: ${summaryOf(change, preview.agents)}`,
    summary: isWaiting ? request : [reason, advice].filter(Boolean).join(' '),
    path: `/proposals/${id}`,
    fields: present({
      fleet: proposal.fleets.join(', '),
      cluster,
      proposal: id,
      requester,
      agents: cluster ? undefined : preview.agents,
      impact: change.operation === 'upgrade' ? change.impact : undefined,
      reason: proposal.motive,
      reviewer: proposal.review?.reviewer,
      expires: isWaiting ? proposal.expiresAt.toISOString() : undefined,
    }),
  };
}

interface ConfigFailure {
  fleet: string;
  version: string;
  config: string;
  agent: { id: string; name: string };
  error: string | undefined;
}

export function configFailureNotice(failure: ConfigFailure): Notice {
  const { fleet, version, config, agent, error } = failure;
  return {
    key: `config.failed/${fleet}/${version}`,
    event: 'config.failed',
    title: `Config ${config} failed on an agent of fleet ${fleet}`,
    summary: `${agent.name} is the first agent on which this version failed. Others may follow.`,
    path: `/agents/${agent.id}`,
    fields: present({ fleet, config, version, agent: agent.name, error }),
  };
}

/** `key` names the occasion. `revision` is missing if the repository could not be read. */
export function syncFailureNotice(
  key: string,
  { revision, serving, errors }: { revision?: string; serving?: string; errors: Finding[] },
): Notice {
  const [first] = errors;
  const what = revision ? `Git revision ${shortRevision(revision)} was refused` : 'Git sync failed';
  return {
    key,
    event: 'gitops.sync_failed',
    title: what,
    summary: 'Nothing was changed, and every fleet goes on serving what it did.',
    path: '/settings/git',
    fields: present({
      revision,
      file: first?.file,
      line: first?.line,
      error: first?.message,
      errors: errors.length > 1 ? errors.length : undefined,
      serving,
    }),
  };
}

export function testNotice(id: string, channel: string, { name }: Actor): Notice {
  return {
    key: `notification.test/${id}`,
    event: 'notification.test',
    title: 'Test message from Tidegate',
    summary: `${name} is checking that channel ${channel} works. Nothing needs doing.`,
    path: '/',
    fields: present({ channel, requester: name }),
  };
}

/** Those that have a value. */
export function present(fields: Record<string, string | number | null | undefined>): Fields {
  return Object.entries(fields).flatMap(([name, value]): Fields => {
    const text = String(value ?? '');
    return text === '' ? [] : [[name, text]];
  });
}
