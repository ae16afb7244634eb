import { compileMatcher, sourceOf, textOf } from '../domain/selector/match.js';
import { asPostgresRegex } from '../domain/selector/portable-regex.js';
import type { Selector, ValueMatcher } from '../domain/selector/schema.js';
import { asLikePattern, literalOf } from '../domain/selector/wildcard.js';
import { NAME } from './agent-sql.js';
import type { Db } from './database.js';
import { AgentTraits } from './entities/traits.js';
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
 * Adds a selector to a filter on `agents a`. Postgres matches strings against wildcards and plain
 * regexes. Other values and other regexes are judged here, once for each distinct value.
 */
export async function whereSelected(
  db: Db,
  filter: Filter,
  selector: Selector,
  fleet?: string,
): Promise<void> {
  const hasOtherValues = await db.existsBy(AgentTraits, { onlyStrings: false });
  for (const [key, matcher] of Object.entries(selector)) {
    const { text, json } = valueOf(filter, key);
    if (typeof matcher === 'object' && 'exists' in matcher) {
      filter.require(`${text} IS ${matcher.exists ? 'NOT NULL' : 'NULL'}`);
      continue;
    }
    const isNegated = typeof matcher === 'object' && 'not' in matcher;
    const wanted = isNegated ? matcher.not : matcher;
    const isAccepted = async (unless: string[]): Promise<string> => {
      const accepted = await judgeInNode(db, { key, matcher: wanted, fleet, unless });
      return `${json ?? `to_jsonb(${text})`} = ANY(${filter.bind(accepted)}::jsonb[])`;
    };

    let fits = conditionOnString(filter, text, wanted);
    if (fits === undefined) fits = await isAccepted(['null']);
    else if (json && hasOtherValues) {
      const otherwise = await isAccepted(['null', 'string']);
      fits = `CASE WHEN jsonb_typeof(${json}) = 'string' THEN ${fits} ELSE ${otherwise} END`;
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

function conditionOnString(
  filter: Filter,
  text: string,
  matcher: ValueMatcher,
): string | undefined {
  if (typeof matcher === 'object' && 'regex' in matcher) {
    const regex = asPostgresRegex(matcher.regex);
    return regex && `${text} ~ ${filter.bind(regex)}`;
  }
  const patterns = [matcher].flat().map(String);
  const literals = patterns.flatMap((pattern) => literalOf(pattern) ?? []);
  const likes = patterns.filter((pattern) => literalOf(pattern) === undefined).map(asLikePattern);
  const conditions = [
    ...(literals.length > 0 ? [`${text} = ANY(${filter.bind(literals)}::text[])`] : []),
    ...(likes.length > 0 ? [`${text} LIKE ANY(${filter.bind(likes)}::text[])`] : []),
  ];
  return conditions.join(' OR ');
}

interface Question {
  key: string;
  matcher: ValueMatcher;
  fleet: string | undefined;
  /** JSON types that need no verdict. */
  unless: string[];
}

/** The stored values that fit, as JSON. */
async function judgeInNode(db: Db, { key, matcher, fleet, unless }: Question): Promise<string[]> {
  const filter = new Filter().where('a.fleet = ?', fleet);
  const { text, json = `to_jsonb(${text})` } = valueOf(filter, key);
  filter.require(`jsonb_typeof(${json}) <> ALL(${filter.bind(unless)})`);
  const values = await query<{ written: string }>(
    db,
    `SELECT DISTINCT ${json}::text AS written FROM agents a WHERE ${filter.sql}`,
    filter.parameters,
  );
  const accepts = compileMatcher(matcher);
  return values.flatMap(({ written }) => (accepts(textOf(JSON.parse(written))) ? written : []));
}
