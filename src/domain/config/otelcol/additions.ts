import { TAP_EXPORTER } from '../../offer/tap.js';
import type { ConfigLimits } from '../limits.js';
import { entriesOf, isNull, type YamlNode } from '../yaml/tree.js';
import { cutDownTo } from './cut.js';
import { isReference } from './fields.js';
import { eachValue, remove, under, withoutItems, type Pruner } from './prune.js';
import { readRoot } from './root.js';
import { isCollectorsOwnReport, withoutUnset } from './unset.js';

const OPAMP = 'opamp';
const LOOPBACK = /^wss?:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])(?:[:/]|$)/i;
/** The supervisor copies the agent's description into the resource of its own telemetry. */
const IDENTITY =
  /^(?:service\.(?:instance\.id|version)|(?:host|os|container|process|k8s\.(?:pod|node))\..+)$/;
/** A `service.name` that a build gave itself. Any other may be the user's choice. */
const STOCK_NAME = /^(?:otelcol|io\.opentelemetry\.collector)/;

/** An agent's effective config without what the collector, its supervisor and Tidegate put in. */
export function withoutAdditions(body: string, limits: ConfigLimits): string {
  const read = readRoot({ body }, limits);
  if ('error' in read) return body;
  const { root } = read;
  const isReport = isCollectorsOwnReport(root, valueAt(root, 'service', 'telemetry', 'logs'));
  const kept = additionsPruner(isSupervised(root))((isReport && withoutUnset(root)) || root);
  if (kept === root) return body;
  return kept ? cutDownTo(body, kept, limits) : '';
}

function additionsPruner(supervised: boolean): Pruner {
  const extensionPruner = (id: string): Pruner | undefined => {
    if (id === OPAMP && supervised) return remove;
    return id.split('/')[0] === OPAMP ? withoutPinnedUid : undefined;
  };
  return under({
    extensions: eachValue(extensionPruner),
    exporters: under({ [TAP_EXPORTER]: remove }),
    service: under({
      extensions: supervised ? withoutId(OPAMP) : undefined,
      pipelines: eachValue(() => under({ exporters: withoutId(TAP_EXPORTER) })),
      telemetry: under({ resource: withoutIdentity(supervised) }),
    }),
  });
}

function isSupervised(root: YamlNode): boolean {
  return LOOPBACK.test(textOf(valueAt(root, 'extensions', OPAMP, 'server', 'ws', 'endpoint')));
}

function withoutId(id: string): Pruner {
  return withoutItems((item) => textOf(item) === id);
}

function withoutPinnedUid(settings: YamlNode): YamlNode {
  if (!isFixed(valueAt(settings, 'instance_uid'))) return settings;
  // The extension stays defined, even if that was its only setting.
  const empty: YamlNode = { kind: 'map', start: settings.start, entries: [] };
  return under({ instance_uid: remove })(settings) ?? empty;
}

/** Attributes are a list of names and values, or plain keys in older collectors. */
function withoutIdentity(supervised: boolean): Pruner {
  const isIdentity = (name: string, value: YamlNode | undefined): boolean => {
    if (name === 'service.name') return supervised && STOCK_NAME.test(textOf(value));
    return IDENTITY.test(name) && isFixed(value);
  };
  const listPruner = withoutItems((item) =>
    isIdentity(textOf(valueAt(item, 'name')), valueAt(item, 'value')),
  );
  return eachValue((key) => {
    if (key === 'attributes') return listPruner;
    return (value) => (isIdentity(key, value) ? undefined : value);
  });
}

/** A reference gives each host its own value, and a null switches the attribute off. */
function isFixed(value: YamlNode | undefined): boolean {
  return value?.kind === 'scalar' && value.text !== '' && !isNull(value) && !isReference(value);
}

function valueAt(node: YamlNode | undefined, ...path: string[]): YamlNode | undefined {
  return path.reduce((parent, name) => {
    if (parent?.kind !== 'map') return undefined;
    return entriesOf(parent).find(({ key }) => key.text === name)?.value;
  }, node);
}

function textOf(node: YamlNode | undefined): string {
  return node?.kind === 'scalar' ? node.text : '';
}
