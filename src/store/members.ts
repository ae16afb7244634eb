import { pick } from '../domain/collections.js';
import type { AgentFacts } from '../domain/offer/resolve.js';
import type { Rollout } from '../domain/rollout/model.js';
import { inOrderOf, type Member } from '../domain/rollout/selection.js';
import type { Subject } from '../domain/selector/match.js';
import { FACTS, ONLINE } from './agent-sql.js';
import { readSubjects } from './agents.js';
import { ALL_IDS, idsIn, readCohorts } from './cohorts.js';
import type { Db } from './database.js';
import { query } from './sql.js';

interface Place {
  /** A wave of this rollout has chosen it. */
  taken: boolean;
  /** The wave that lists it, be it as skipped. */
  listedIn: number | null;
}

export interface RolloutMember extends Member, AgentFacts, Place {
  kind: AgentFacts['kind'];
  reportedVersion: string | null;
  /** If it is offline because its gateway stopped or died, when that gateway last served. */
  cutOffAt: Date | null;
}

interface Cohort extends Omit<RolloutMember, keyof Place | Described | 'id'> {
  ids: string;
  /** Those of them to whom `cutOffAt` applies. */
  cutOffIds: string | null;
}

type Described = 'name' | 'labels' | 'tags' | 'attributes';

/** Where no selector is going to look. */
const UNREAD: Pick<Subject, Described> = { name: '', labels: {}, tags: {}, attributes: {} };
const UNLISTED: Place = { taken: false, listedIn: null };

/** A gateway that stops closes its sockets a moment before it gives up its lease. */
const CUT_OFF_IDS = `CASE WHEN NOT ${ONLINE} AND (g.expires_at <= now() OR g.draining_since IS NOT NULL)
  THEN (SELECT string_agg(s.agent_id::text, ',') FROM agent_status s
    WHERE s.agent_id = ANY(c.ids) AND NOT s.departed AND (s.connected
      OR s.presence_at > coalesce(g.draining_since, g.renewed_at) - interval '2 seconds')) END`;

const COHORT = `${FACTS}, a.service_version AS "reportedVersion", s.healthy, ${ONLINE} AS online,
  concat_ws('|', coalesce(s.build_id, s.components_hash), a.attributes ->> 'service.version',
    a.attributes ->> 'os.type', a.attributes ->> 'host.arch') AS platform,
  ${ALL_IDS} AS ids, ${CUT_OFF_IDS} AS "cutOffIds", least(g.expires_at, now()) AS "cutOffAt"`;

/** Whom a rollout's waves choose from, in the order in which they do. */
export async function readMembers(
  db: Db,
  { id, fleet, agentType }: Pick<Rollout, 'id' | 'fleet' | 'agentType'>,
  selectorKeys: string[],
): Promise<RolloutMember[]> {
  const cohorts = await readCohorts<Cohort>(db, COHORT, { fleets: [fleet] });
  const places = await readPlaces(db, id);
  const subjects = selectorKeys.length > 0 ? await readSubjects(db, selectorKeys, { fleet }) : [];
  const subjectsById = new Map(subjects.map((subject) => [subject.id, subject]));

  const members: RolloutMember[] = [];
  for (const { ids, cutOffIds, cutOffAt, ...facts } of cohorts) {
    if (facts.type !== agentType) continue;
    const cutOff = new Set(idsIn(cutOffIds));
    // Made once with every key, since a copy is much faster if it gains none.
    const template = { ...facts, ...UNREAD, ...UNLISTED, id: '', cutOffAt: null };
    for (const agentId of idsIn(ids)) {
      const member: RolloutMember = { ...template };
      member.id = agentId;
      if (cutOff.has(agentId)) member.cutOffAt = cutOffAt;
      const subject = subjectsById.get(agentId);
      if (subject) Object.assign(member, pick(subject, ['name', 'labels', 'tags', 'attributes']));
      members.push(Object.assign(member, places.get(agentId)));
    }
  }
  return inOrderOf(id, members);
}

async function readPlaces(db: Db, rolloutId: string): Promise<Map<string, Place>> {
  const rows = await query<Place & { ids: string }>(
    db,
    `SELECT state <> 'skipped' AS taken, wave AS "listedIn", string_agg(agent_id::text, ',') AS ids
     FROM rollout_targets WHERE rollout_id = $1 GROUP BY 1, 2`,
    [rolloutId],
  );
  const places = new Map<string, Place>();
  for (const { ids, ...place } of rows) {
    for (const id of idsIn(ids)) places.set(id, place);
  }
  return places;
}
