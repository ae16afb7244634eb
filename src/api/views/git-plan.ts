import { z } from 'zod';
import { applyRepository } from '../../commands/gitops/apply.js';
import { PLANNER, readDefinition, readOutlook } from '../../commands/gitops/plan.js';
import type { Move } from '../../commands/gitops/wishes.js';
import { RevisionRefused, type FleetOutcome } from '../../commands/gitops/work.js';
import { runCommand, type Tx } from '../../commands/transaction.js';
import type { Actor } from '../../domain/access/authority.js';
import { findingSchema } from '../../domain/config/finding-schema.js';
import type { Repository } from '../../domain/gitops/repository.js';
import { canonicalJson } from '../../domain/hash.js';
import { warningSchema } from '../../domain/offer/reach.js';
import { rolloutSortSchema } from '../../domain/rollout/model.js';
import type { Database, Db } from '../../store/database.js';
import type { VersionRow } from '../../store/entities/fleets.js';
import { getVersion, readVersionName } from '../../store/versions.js';
import type { Services } from '../route.js';
import { diffOf, diffOfDocuments } from './diff.js';
import { membershipPreviewOf, membershipPreviewSchema } from './membership.js';
import { rolloutPlanOf, rolloutPlanSchema, type RolloutPlanView } from './rollout.js';
import { upgradePlanOf, upgradePlanSchema } from './upgrade.js';
import { diffSchema } from './version.js';

const moveSchema = z.object({
  sort: rolloutSortSchema,
  agentType: z.string(),
  name: z.string().describe('Of the config or bundle, or the collector version.'),
  action: z
    .enum(['rollout', 'set', 'roll_back', 'wait'])
    .describe('`set`: at once, since there is nobody to try it on.'),
  ends: z.string().nullable().describe('The live rollout that it replaces or rolls back.'),
  reason: z.string().nullable().describe('Why it would wait.'),
  rollout: rolloutPlanSchema.omit({ version: true }).nullable(),
  upgrade: z.union([upgradePlanSchema, z.null()]),
});

const shareSchema = z.object({
  agentType: z.string(),
  config: z.string().nullable(),
  source: z.enum(['rollout', 'pin', 'flag', 'default', 'none']),
  agents: z.number(),
  changing: z.number().describe('Those of them that do not run it yet.'),
});

const fleetPlanSchema = z.object({
  name: z.string(),
  file: z.string(),
  action: z.enum(['create', 'adopt', 'update', 'orphan', 'unchanged']),
  definition: diffSchema.shape.files.describe('The diff of its settings, rules and flags.'),
  diffs: z.array(
    diffSchema.omit({ to: true }).extend({ kind: z.enum(['config', 'bundle']), name: z.string() }),
  ),
  membership: z.union([membershipPreviewSchema, z.null()]),
  moves: z.array(moveSchema).describe('What becomes of changed defaults and collector versions.'),
  outlook: z.array(shareSchema).describe('What members end up with, if rollouts complete.'),
  warnings: z.array(warningSchema),
});

export const gitPlanSchema = z
  .object({
    valid: z.boolean().describe('Whether a sync would accept it now.'),
    errors: z.array(findingSchema),
    warnings: z.array(findingSchema),
    fleets: z.array(fleetPlanSchema),
  })
  .meta({ id: 'GitPlan' });

export type GitPlanView = z.infer<typeof gitPlanSchema>;
export type FleetPlanView = z.infer<typeof fleetPlanSchema>;
export type MoveView = z.infer<typeof moveSchema>;

interface Reader extends Services {
  database: Database;
  actor: Actor;
}

/** What has to be read before the transaction is undone. Diffs can wait until its locks are free. */
interface Trace extends Omit<FleetPlanView, 'definition' | 'diffs'> {
  after: object | null;
  pairs: { from: string | null; to: VersionRow }[];
}

export async function gitPlanOf(repository: Repository, reader: Reader): Promise<GitPlanView> {
  try {
    const { traces, warnings } = await rehearse(repository, reader);
    const fleets: FleetPlanView[] = [];
    for (const trace of traces) fleets.push(await withDiffs(trace, reader));
    const untouched = repository.fleets
      .filter(({ name }) => !fleets.some((fleet) => fleet.name === name))
      .map(({ name, place }) => ({ ...UNCHANGED, name, file: place.file }));
    return { valid: true, errors: [], warnings, fleets: [...fleets, ...untouched] };
  } catch (error) {
    if (!(error instanceof RevisionRefused)) throw error;
    return { valid: false, errors: error.errors, warnings: repository.warnings, fleets: [] };
  }
}

const UNCHANGED: Omit<FleetPlanView, 'name' | 'file'> = {
  action: 'unchanged',
  definition: [],
  diffs: [],
  membership: null,
  moves: [],
  outlook: [],
  warnings: [],
};

function rehearse(
  repository: Repository,
  reader: Reader,
): Promise<{ traces: Trace[]; warnings: GitPlanView['warnings'] }> {
  const { database, settings, inspector } = reader;
  return runCommand(database, PLANNER, async (tx) => {
    const { outcomes, warnings } = await applyRepository(tx, repository, {
      revision: 'plan',
      checker: inspector,
      maxBytes: settings.limits.opampMessage,
      webhooks: settings.executors.webhooks,
    });
    const traces: Trace[] = [];
    for (const outcome of outcomes) traces.push(await traceOf(tx, outcome, reader));
    return { traces, warnings };
  });
}

async function traceOf({ db }: Tx, outcome: FleetOutcome, services: Services): Promise<Trace> {
  const { name, file, action, membership, cautions } = outcome;
  const moves: MoveView[] = [];
  for (const move of outcome.moves) moves.push(await moveOf(db, move, services));
  return {
    name,
    file,
    action,
    membership: membership ? membershipPreviewOf(membership) : null,
    moves,
    outlook: await readOutlook(db, name),
    warnings: cautions,
    after: await readDefinition(db, name),
    pairs: await pairsOf(db, outcome),
  };
}

async function moveOf(db: Db, move: Move, services: Services): Promise<MoveView> {
  const { sort, agentType, action, version, plan, ends } = move;
  return {
    sort,
    agentType,
    name: sort === 'config' ? await readVersionName(db, version) : version,
    action,
    ends: ends ?? null,
    reason: move.reason ?? null,
    rollout: plan && 'reach' in plan ? withoutVersion(rolloutPlanOf(plan)) : null,
    upgrade: plan && 'span' in plan ? await upgradePlanOf(plan, { ...services, db }) : null,
  };
}

/** It may be one that is never stored. */
function withoutVersion({ version, ...plan }: RolloutPlanView): MoveView['rollout'] {
  return plan;
}

/** A new default is compared with what agents leave, and any other text with its last version. */
async function pairsOf(db: Db, { saved, moves }: FleetOutcome): Promise<Trace['pairs']> {
  const pairs = new Map(saved.map((to) => [to.id, { from: to.parent, to }]));
  for (const { sort, action, from, version } of moves) {
    if (sort !== 'config' || action === 'roll_back') continue;
    pairs.set(version, { from, to: await getVersion(db, version) });
  }
  // A bundle's diff shows those of its entries.
  const entries = [...pairs.values()].flatMap(({ to }) => to.entries.map(({ version }) => version));
  return [...pairs.values()].filter(({ to }) => !(to.fragment && entries.includes(to.id)));
}

async function withDiffs(
  { after, pairs, ...fleet }: Trace,
  reader: Reader,
): Promise<FleetPlanView> {
  const db = reader.database.manager;
  const before = await readDefinition(db, fleet.name);
  const isSame = canonicalJson(before) === canonicalJson(after);
  const definition = isSame ? [] : await diffOfDocuments(reader, 'spec', { before, after });
  const diffs: FleetPlanView['diffs'] = [];
  for (const { from, to } of pairs) {
    const { masked, files } = await diffOf({ ...reader, db }, from, to);
    diffs.push({ kind: to.kind, name: to.name, from, masked, files });
  }
  const isIdle = isSame && diffs.length + fleet.moves.length === 0 && !fleet.membership;
  const action = fleet.action === 'update' && isIdle ? 'unchanged' : fleet.action;
  return { ...fleet, action, definition, diffs };
}
