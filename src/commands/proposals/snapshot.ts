import { distinct, groupBy } from '../../domain/collections.js';
import { conflict, invalid } from '../../domain/errors.js';
import { membershipNeedsReview } from '../../domain/proposal/approval.js';
import { destinationOf, sourceOf, type MembershipChange } from '../../domain/proposal/change.js';
import type { Preview, RecordedTarget } from '../../domain/proposal/model.js';
import { servedTo, type Mover, type Scene } from '../../domain/proposal/placement.js';
import { preflight } from '../../domain/proposal/preflight.js';
import type { Fact } from '../../domain/proposal/reliance.js';
import { defaultBatchSize, type MembershipRequest } from '../../domain/proposal/request.js';
import { findFleets, getFleet } from '../../store/fleets.js';
import { readComingRules } from '../../store/proposals.js';
import { assertNotInGit } from '../gitops/guard.js';
import { previewRules, type MembershipPreview } from '../membership.js';
import type { Tx } from '../transaction.js';
import type { Draft } from './filing.js';
import { assertUnclaimed, readScene, sidesOf } from './scene.js';

const MOST_COMPARISONS = 10;

export interface Snapshot extends Draft<MembershipChange> {
  needsReview: boolean;
  /** What its rules match, if it has any. */
  matched: MembershipPreview | undefined;
}

/** What the caller has worked out already. */
interface Foreknown {
  /** By agent, the version that `restore` would pin. */
  restorable?: ReadonlyMap<string, string>;
  matched?: MembershipPreview;
}

/** Resolves a request to its targets, and makes the checks of preflight. It writes nothing. */
export async function takeSnapshot(
  tx: Tx,
  request: MembershipRequest,
  known: Foreknown = {},
): Promise<Snapshot> {
  const { restorable = new Map<string, string>() } = known;
  const { agents: named = [], rules, ...asked } = request;
  if (rules) await assertNotInGit(tx, request.fleet);
  const matched =
    rules && (known.matched ?? (await previewRules(tx.db, { name: request.fleet, rules })));
  if (rules) await assertNoRulesComing(tx, request.fleet);
  const byName = matched?.joining.toSorted((left, right) => left.name.localeCompare(right.name));
  const ids = distinct([...named, ...(byName ?? []).map(({ id }) => id)]);

  const { agents, scene } = await readScene(tx, request, ids, [
    asked.version,
    ...restorable.values(),
  ]);
  assertAllExist(named, agents);
  assertUnclaimed(agents);
  assertOwnedBy(sourceOf(request), agents);
  const { versions, warnings } = preflight(agents, request, scene, restorable);

  const chosen = new Set(named);
  const targets = agents.map(({ id, name, fleet, tenure }) => ({
    agentId: id,
    name,
    owner: fleet,
    tenure,
    explicit: chosen.has(id),
    version: versions.get(id) ?? null,
  }));
  const change = {
    ...asked,
    rules,
    previousRules: rules && (await getFleet(tx.db, request.fleet)).rules,
    batchSize: request.batchSize ?? defaultBatchSize(targets.length),
  };
  const fleets = [...sidesOf(request), ...(matched?.gaining ?? [])];
  const comparisons = comparisonsOf(agents, targets, change, scene);
  return {
    change,
    fleets,
    needs: { authority: 'govern', fleets: sidesOf(request) },
    facts: factsOf(change, agents),
    targets,
    preview: { agents: targets.length, warnings, comparisons },
    needsReview: !tx.isFromGit && membershipNeedsReview(change, await findFleets(tx.db, fleets)),
    matched,
  };
}

/** Two sets of rules that complete in either order would leave the outcome to chance. */
export async function assertNoRulesComing(tx: Tx, fleet: string): Promise<void> {
  const coming = (await readComingRules(tx.db)).find(({ name }) => name === fleet);
  if (!coming) return;
  throw conflict(
    'proposal_in_progress',
    `Proposal ${coming.proposal} is changing the rules of fleet "${fleet}".`,
    'Let that end, or cancel it.',
  );
}

export function assertAllExist(ids: string[], agents: { id: string }[]): void {
  const known = new Set(agents.map(({ id }) => id));
  const missing = ids.find((id) => !known.has(id));
  if (missing === undefined) return;
  throw invalid('unknown_agent', `There is no agent ${missing}.`, 'List the agents for their ids.');
}

export function assertOwnedBy(owner: string | null, agents: Pick<Mover, 'name' | 'fleet'>[]): void {
  const other = agents.find(({ fleet }) => fleet !== owner);
  if (!other) return;
  if (owner === null) {
    throw conflict(
      'agent_assigned',
      `Agent ${other.name} already belongs to fleet "${other.fleet}".`,
      'An agent has one fleet: move it, or choose from the available agents.',
    );
  }
  const actual = other.fleet === null ? 'no fleet' : `fleet "${other.fleet}"`;
  throw conflict(
    'agent_not_member',
    `Agent ${other.name} belongs to ${actual}, not to "${owner}".`,
    'Leave it out, or name its fleet as the source.',
  );
}

function factsOf(change: MembershipChange, agents: Mover[]): Fact[] {
  const { operation, fleet, configPolicy, version } = change;
  const facts: Fact[] = operation === 'add' ? [] : [{ of: 'rules', fleet }];
  const destination = destinationOf(change);
  const getsServed = configPolicy === 'deploy' || configPolicy === 'follow';
  if (!getsServed || destination === null || agents.length === 0) return facts;

  for (const agentType of distinct(agents.map(({ type }) => type))) {
    facts.push({ of: 'default', fleet: destination, agentType });
  }
  return version === undefined ? [...facts, { of: 'flags', fleet: destination }] : facts;
}

/** The commonest pairs of what a target runs and what it would get. */
function comparisonsOf(
  agents: Mover[],
  targets: RecordedTarget[],
  { configPolicy }: MembershipChange,
  scene: Scene,
): Preview['comparisons'] {
  if (configPolicy === 'keep') return [];
  const pairs = agents.flatMap((agent, index) => {
    const to = targets[index]?.version ?? servedTo(agent, scene);
    return to === undefined || to === agent.runningVersion
      ? []
      : { from: agent.runningVersion, to };
  });
  return [...groupBy(pairs, ({ from, to }) => `${from}/${to}`).values()]
    .sort((left, right) => right.length - left.length)
    .slice(0, MOST_COMPARISONS)
    .flatMap((alike) => alike.slice(0, 1));
}
