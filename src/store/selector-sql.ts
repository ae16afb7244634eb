import { compileMatcher, sourceOf, textOf } from '../domain/selector/match.js';
import type { Selector, ValueMatcher } from '../domain/selector/schema.js';
import { asLikePattern, literalOf } from '../domain/selector/wildcard.js';
import { NAME } from './agent-sql.js';
import type { Db } from './database.js';
import { Filter } from './paging.js';
import { query } from './sql.js';

const FIELDS = { id: 'a.id::text', name: NAME, kind: 'a.kind', type: 'a.type' };

/** What a key stands for. Both are null where the agent lacks it. */
interface Value {
  text: string;
  /** Only an attribute can be other than a string. */
  json?: string;
}

/**
 * Adds a selector to a filter on `agents a`. Postgres matches strings against wildcards. It would
 * spell other values differently and has another kind of regex, so those are judged here, once for
 * each distinct value.
 */
export async function whereSelected(
  db: Db,
  filter: Filter,
  selector: Selector,
  fleet?: string,
): Promise<void> {
  for (const [key, matcher] of Object.entries(selector)) {
    const { text, json } = valueOf(filter, key);
    if (typeof matcher === 'object' && 'exists' in matcher) {
      filter.require(`${text} IS ${matcher.exists ? 'NOT NULL' : 'NULL'}`);
      continue;
    }
    const isNegated = typeof matcher === 'object' && 'not' in matcher;
    const wanted = isNegated ? matcher.not : matcher;
    const patterns = patternsOf(wanted);
    let fits = patterns ? fitsAny(filter, text, patterns) : 'false';

    const odd = json || !patterns ? await judgeInNode(db, key, wanted, fleet) : undefined;
    if (odd) {
      const isAccepted = `${json ?? `to_jsonb(${text})`} = ANY(${filter.bind(odd)}::jsonb[])`;
      fits = patterns
        ? `CASE WHEN jsonb_typeof(${json}) = 'string' THEN ${fits} ELSE ${isAccepted} END`
        : isAccepted;
    }
    filter.require(`(${fits}) IS ${isNegated ? 'NOT TRUE' : 'TRUE'}`);
  }
}

function valueOf(filter: Filter, key: string): Value {
  const source = sourceOf(key);
  if ('field' in source) return { text: FIELDS[source.field] };
  const name = `${filter.bind(source.name)}::text`;
  const text = `(a.${source.map} ->> ${name})`;
  return source.map === 'attributes' ? { text, json: `(a.attributes -> ${name})` } : { text };
}

/** Undefined for a regex. */
function patternsOf(matcher: ValueMatcher): string[] | undefined {
  return typeof matcher === 'object' && 'regex' in matcher
    ? undefined
    : [matcher].flat().map(String);
}

function fitsAny(filter: Filter, text: string, patterns: string[]): string {
  const literals = patterns.flatMap((pattern) => literalOf(pattern) ?? []);
  const likes = patterns.filter((pattern) => literalOf(pattern) === undefined).map(asLikePattern);
  const conditions = [
    ...(literals.length > 0 ? [`${text} = ANY(${filter.bind(literals)}::text[])`] : []),
    ...(likes.length > 0 ? [`${text} LIKE ANY(${filter.bind(likes)}::text[])`] : []),
  ];
  return conditions.join(' OR ');
}

/** Of the values that Postgres cannot judge, those that fit, as JSON. Undefined if there are none to judge. */
async function judgeInNode(
  db: Db,
  key: string,
  matcher: ValueMatcher,
  fleet: string | undefined,
): Promise<string[] | undefined> {
  const filter = new Filter().where('a.fleet = ?', fleet);
  const { text, json = `to_jsonb(${text})` } = valueOf(filter, key);
  const judgedInSql = patternsOf(matcher) ? `'null', 'string'` : `'null'`;
  const values = await query<{ written: string }>(
    db,
    `SELECT DISTINCT ${json}::text AS written FROM agents a
     WHERE ${filter.sql} AND jsonb_typeof(${json}) NOT IN (${judgedInSql})`,
    filter.parameters,
  );
  if (values.length === 0 && patternsOf(matcher)) return undefined;
  const accepts = compileMatcher(matcher);
  return values.flatMap(({ written }) => (accepts(textOf(JSON.parse(written))) ? written : []));
}
