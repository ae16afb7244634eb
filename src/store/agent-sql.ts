import { columns } from './sql.js';

// Fragments that the queries on agents share. The aliases are always the same: `a` the agent,
// `s` its status, `g` its gateway, and `t` its place in a live rollout.

export const WITH_PRESENCE = `agents a
  JOIN agent_status s ON s.agent_id = a.id
  LEFT JOIN gateways g ON g.id = s.gateway_id`;

export const WITH_ADMISSION = `${WITH_PRESENCE}
  LEFT JOIN rollouts r ON r.fleet = a.fleet AND r.agent_type = a.type AND r.ended_at IS NULL
  LEFT JOIN rollout_targets t
    ON t.rollout_id = r.id AND t.agent_id = a.id AND t.attempt IS NOT NULL`;

/** A gateway that dies cannot mark its agents offline, so its lease does. */
export const ONLINE = 'coalesce(s.connected AND g.expires_at > now(), false)';

export const PRESENCE_AT = `CASE WHEN s.connected AND g.expires_at <= now()
  THEN greatest(g.renewed_at, s.presence_at) ELSE s.presence_at END`;

export const NAME = 'coalesce(a.given_name, a.host_name, a.id::text)';

export const ASSIGNMENT = `${columns('a', ['fleet', 'pin', 'pinVersion', 'pinUntil', 'variants', 'retryAttempt'])},
  t.rollout_id AS "admittedBy", t.attempt AS "admissionAttempt"`;

/** All that `resolve` needs. */
export const FACTS = `${ASSIGNMENT},
  ${columns('a', ['described', 'kind', 'type', 'bridgeMode'])},
  ${columns('s', ['capabilities', 'failures', 'goodVersion', 'flappingAttempt', 'buildId'])}`;

/** What a selector sees. Of the attributes it reads only those named in parameter `keys`. */
export function subjectColumns(keys: string): string {
  return `a.id, ${NAME} AS name, a.kind, a.type, a.labels, a.tags,
    (SELECT coalesce(jsonb_object_agg(key, a.attributes -> key), '{}')
       FROM unnest(${keys}::text[]) AS key WHERE jsonb_exists(a.attributes, key)) AS attributes`;
}
