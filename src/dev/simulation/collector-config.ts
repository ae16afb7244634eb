import { parse, stringify } from 'yaml';
import type { ConfigFile } from '../../opamp/messages.js';
import type { ReceivedOffer } from './offers.js';

export interface CollectorConfig {
  /** As it was written: the files' bodies, in merge order. */
  text: string;
  /** What the collector would report: the merged files, and the supervisor's extension block. */
  effective(uid: string): ConfigFile[];
}

type YamlMap = Record<string, unknown>;

const UID_PLACEHOLDER = 'simulated-instance-uid';

const EXTENSION_BLOCK: YamlMap = {
  extensions: {
    opamp: {
      instance_uid: UID_PLACEHOLDER,
      server: { ws: { endpoint: 'ws://127.0.0.1:4321/v1/opamp' } },
    },
  },
  service: { extensions: ['opamp'] },
};

const DEFAULT_LOCAL_TEXT = `receivers:
  nop:
exporters:
  nop:
service:
  pipelines:
    traces:
      receivers: [nop]
      exporters: [nop]
`;

const configsByOffer = new WeakMap<ReceivedOffer, CollectorConfig>();
let lastLocalConfig: CollectorConfig | undefined;

export function localConfig(text = DEFAULT_LOCAL_TEXT): CollectorConfig {
  if (lastLocalConfig?.text !== text) lastLocalConfig = merge([text]);
  return lastLocalConfig;
}

/** Throws if a file is not a YAML map. */
export function offeredConfig(offer: ReceivedOffer): CollectorConfig {
  const known = configsByOffer.get(offer);
  if (known) return known;

  const config = merge(offer.files.toSorted(byMergeOrder).map(({ body }) => body.toString()));
  configsByOffer.set(offer, config);
  return config;
}

/** Bytewise by key, with the nameless file last. */
function byMergeOrder(a: ConfigFile, b: ConfigFile): number {
  if (a.key === '' || b.key === '') return a.key === '' ? 1 : -1;
  return Buffer.compare(Buffer.from(a.key), Buffer.from(b.key));
}

function merge(texts: string[]): CollectorConfig {
  const merged = texts.map(parseMap).reduce((base, layer) => overlay(base, layer), EXTENSION_BLOCK);
  const template = stringify(merged);
  return {
    text: texts.join('\n'),
    effective: (uid) => [
      { key: '', body: Buffer.from(template.replace(UID_PLACEHOLDER, uid)), contentType: '' },
    ],
  };
}

function parseMap(text: string): YamlMap {
  const value: unknown = parse(text, { merge: true, logLevel: 'error' }) ?? {};
  if (!isMap(value)) throw new Error('a config must be a YAML map');
  return value;
}

function overlay(base: YamlMap, layer: YamlMap, parent = ''): YamlMap {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(layer)) {
    merged.set(key, overlayValue(merged.get(key), value, `${parent}/${key}`));
  }
  return Object.fromEntries(merged);
}

function overlayValue(base: unknown, value: unknown, path: string): unknown {
  if (isMap(base) && isMap(value)) return overlay(base, value, path);
  if (path === '/service/extensions' && Array.isArray(base) && Array.isArray(value)) {
    return [...new Set<unknown>(base.concat(value))];
  }
  return value ?? base ?? null;
}

function isMap(value: unknown): value is YamlMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
