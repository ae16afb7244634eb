import { TAP_EXPORTER } from '../../offer/tap.js';
import { entriesOf, isMergeKey, isNull } from '../yaml/tree.js';
import type { YamlEntry, YamlMap, YamlNode, YamlScalar } from '../yaml/tree.js';
import { MASK } from './mask.js';
import { isHarmlessValue, isSecretHeader, isSecretName } from './names.js';

/**
 * What a scalar's place says about it: it is a `secret` as a whole, it may be the config's own
 * `replacement` for secrets in telemetry, or it is any other `text`.
 */
export type Role = 'secret' | 'replacement' | 'text';

interface Context {
  /** The key that the node is under. */
  name: string;
  role: Role;
}

const RANK: Record<Role, number> = { text: 0, replacement: 1, secret: 2 };

const HEADERS = /(?:headers?|metadata)$/i;
const NAME_KEY = /^(?:name|key|header)$/i;
const VALUE_KEY = /^(?:values?|default_value|inline|data|text)$/i;
const HOLDS_MANY = /(?:keys|tokens|passwords|secrets)$/i;
/** Under these, a bare `key` is a credential and not the name of an attribute. */
const KEY_OWNER = /(?:^|::)(?:api|tls|ssl|auth|authentication|account|credentials|license)$/i;
const SCRUBBING_PROCESSOR = /^(?:processors::)?(?:redaction|attributes|resource)(?:\/|::|$)/;
const REPLACEMENT_KEY = /^(?:replacement|replace_with|new_value)$/;

/** Without the exporter's type, which has an old and a new name. */
const TAP_NAME = TAP_EXPORTER.slice(TAP_EXPORTER.indexOf('/'));

/** No shape of secret is shorter, and nearly all keys are. */
const SHORTEST_SECRET_KEY = 20;

/** The role of every scalar. An anchor takes the strongest role of the places that alias it. */
export function rolesOf(root: YamlNode, body: string): Map<YamlScalar, Role> {
  const walk = new RoleWalk(body);
  walk.visit(root, { name: '', role: 'text' });
  return walk.roles;
}

class RoleWalk {
  readonly roles = new Map<YamlScalar, Role>();
  private readonly body: string;
  private readonly visits = new Map<YamlNode, Set<string>>();
  private readonly hasAliases: boolean;

  constructor(body: string) {
    this.body = body;
    this.hasAliases = body.includes('&') && body.includes('*');
  }

  visit(node: YamlNode, context: Context): void {
    if (node.kind === 'scalar') return this.assign(node, context);
    if (this.hasAliases && this.isRepeat(node, context)) return;
    if (node.kind === 'map') return this.visitMap(node, context);
    // Unquoted, the mask reads as a list with one item.
    if (this.body.startsWith(MASK, node.start)) {
      const span = { start: node.start, end: node.start + MASK.length };
      return this.assign({ kind: 'scalar', text: MASK, style: 'plain', ...span }, context);
    }
    for (const item of node.items) this.visit(item, context);
  }

  private visitMap(map: YamlMap, context: Context): void {
    const namesSecret = isSecretPair(map, context);
    if (namesSecret) {
      // The value may come in through a merge key.
      for (const { key, value } of entriesOf(map)) {
        if (VALUE_KEY.test(key.text)) this.visit(value, { name: key.text, role: 'secret' });
      }
    }
    if (context.name.endsWith(TAP_NAME)) this.visitTapHeaders(map);
    for (const entry of map.entries) {
      const { key, value } = entry;
      if (key.text.length >= SHORTEST_SECRET_KEY) this.assign(key, { name: '', role: 'text' });
      this.visit(
        value,
        isMergeKey(key) ? context : { name: key.text, role: roleOf(entry, context) },
      );
    }
  }

  /** Their values are write-only, whatever the headers are called. */
  private visitTapHeaders(exporter: YamlMap): void {
    const headers = entriesOf(exporter).find(({ key }) => key.text === 'headers')?.value;
    for (const { key, value } of headers ? headerValues(headers) : []) {
      this.visit(value, { name: key.text, role: 'secret' });
    }
  }

  private assign(scalar: YamlScalar, { name, role }: Context): void {
    if (isNull(scalar)) return;
    let actual = role === 'secret' && isHarmlessValue(name, scalar.text) ? 'text' : role;
    if (isSecretHeaderLine(name, scalar.text)) actual = 'secret';
    const earlier = this.roles.get(scalar);
    if (earlier === undefined || RANK[actual] > RANK[earlier]) this.roles.set(scalar, actual);
  }

  /** Keeps the walk from expanding aliases over and over. */
  private isRepeat(node: YamlNode, { name, role }: Context): boolean {
    const seen = this.visits.get(node) ?? new Set();
    const visit = `${role} ${name}`;
    if (seen.has(visit)) return true;
    this.visits.set(node, seen.add(visit));
    return false;
  }
}

/** Headers are a mapping, or a list of `{name, value}` as newer collectors report them. */
function headerValues(headers: YamlNode): YamlEntry[] {
  if (headers.kind === 'scalar') return [];
  if (headers.kind === 'map') return entriesOf(headers);
  return headers.items.flatMap(headerValues).filter(({ key }) => !NAME_KEY.test(key.text));
}

function roleOf(entry: YamlEntry, parent: Context): Role {
  if (holdsSecret(entry, parent)) return 'secret';
  const name = entry.key.text;
  if (parent.role === 'replacement' || REPLACEMENT_KEY.test(name)) return 'replacement';
  const inProcessors = parent.name === 'processors' || name.startsWith('processors::');
  return inProcessors && SCRUBBING_PROCESSOR.test(name) ? 'replacement' : 'text';
}

function holdsSecret({ key, value }: YamlEntry, parent: Context): boolean {
  const name = key.text;
  // An id such as `otlp/secrets` ends in a name of the user's choosing.
  if (value.kind === 'map' && name.includes('/')) return false;
  if (isSecretName(name)) return true;
  if (name === 'key') return KEY_OWNER.test(parent.name);
  if (name.endsWith('::key')) return KEY_OWNER.test(name.slice(0, -'::key'.length));
  if (parent.role === 'secret') {
    return VALUE_KEY.test(name) || (value.kind === 'scalar' && HOLDS_MANY.test(parent.name));
  }
  return HEADERS.test(parent.name) && isSecretHeader(name);
}

/** Fluent Bit writes a header's name and value as one text: `header: X-Api-Key value`. */
function isSecretHeaderLine(key: string, text: string): boolean {
  const name = /^header$/i.test(key)
    ? /^([\w-]+)[ \t]+(?!(?:\w+ )?\$\{)\S/.exec(text)?.[1]
    : undefined;
  return name !== undefined && isSecretHeader(name);
}

/** Whether a mapping is a `{name: Authorization, value: …}`. */
function isSecretPair(map: YamlMap, context: Context): boolean {
  let namesSecret = false;
  for (const { key, value } of entriesOf(map)) {
    if (value.kind !== 'scalar') continue;
    // Overwriting an attribute only where it exists is how a processor scrubs it.
    if (context.role === 'replacement' && key.text === 'action' && value.text === 'update') {
      return false;
    }
    if (!NAME_KEY.test(key.text)) continue;
    namesSecret ||= (HEADERS.test(context.name) ? isSecretHeader : isSecretName)(value.text);
  }
  return namesSecret;
}
