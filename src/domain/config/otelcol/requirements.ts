import type { Requirements } from '../finding.js';
import { KINDS, admitsConnectors, textsOf, wiringOf } from './outline.js';
import type { Kind, Mention, Outline } from './outline.js';
import type { BundleLocator } from './sources.js';

/** Upstream connectors that are no receiver or exporter too, spelled without underscores. */
const CONNECTOR_TYPES = new Set([
  'count',
  'exceptions',
  'failover',
  'forward',
  'grafanacloud',
  'metricsaslogs',
  'otlpjson',
  'roundrobin',
  'routing',
  'servicegraph',
  'signaltometrics',
  'slowsql',
  'spanmetrics',
  'sum',
]);

const PLACES_IN_CAUSE = 5;

/** Everything defined or wired: the collector looks even unused definitions up in its build. */
export function deriveRequirements(outline: Outline, locate: BundleLocator): Requirements {
  const required = new Set<string>();
  for (const kind of KINDS) {
    for (const { type } of outline.defined[kind].ids) required.add(`${kind}/${type}`);
  }
  for (const [kind, { type }] of wiredOnly(outline)) required.add(`${kind}/${type}`);

  const components = [...required].sort();
  if (outline.hidden.length === 0) return { state: 'derived', components };
  const places = outline.hidden.slice(0, PLACES_IN_CAUSE).map(({ path, offset }) => {
    const { file, line } = locate(offset);
    return `${path} (${file ? `${file}, ` : ''}line ${line})`;
  });
  const cause = `A reference that only the agent's host can resolve hides ${places.join(', ')}.`;
  return { state: 'underivable', components, cause };
}

/** What the service section names and no visible section defines, as in a fragment. */
export function* wiredOnly(outline: Outline): Generator<[Kind, Mention]> {
  const { defined } = outline;
  const known = new Map(KINDS.map((kind) => [kind, textsOf(defined[kind])]));
  for (const [kind, list] of wiringOf(outline)) {
    for (const id of list.ids) {
      if (known.get(kind)?.has(id.text)) continue;
      if (!admitsConnectors(kind)) yield [kind, id];
      else if (known.get('connector')?.has(id.text)) continue;
      else if (looksLikeConnector(id)) yield ['connector', id];
      else if (defined.connector.complete) yield [kind, id];
    }
  }
}

function looksLikeConnector({ type, text }: Mention): boolean {
  return CONNECTOR_TYPES.has(type.replaceAll('_', '')) || text.endsWith('/connector');
}
