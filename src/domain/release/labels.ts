import { KINDS } from '../config/otelcol/outline.js';
import { LIBRARY_USERS, squash } from './component-names.js';

/** What a changelog's label stands for. Names are squashed, and spelled `kind/name`. */
export type Meaning =
  | { of: 'component'; names: string[] }
  /** Shared code. It matters most to the components in `names`. */
  | { of: 'everyone'; names: string[] }
  /** A word that would be one of `names`, if it were a component at all. */
  | { of: 'unrecognised'; names: string[] };

const KIND = KINDS.join('|');
const FUSED = new RegExp(`^(.+?) ?(${KIND})$`);
const KIND_FIRST = new RegExp(`^(${KIND})s?[/ ](.+)$`);
const SHARED = new RegExp(
  `^(?:all|x?(?:${KIND}|scraper|consumer)(?:s|helper|test)?|pkg|cmd|internal|service|otelcol.*|` +
    'x?confmap|config.*|x?pdata|component.*|pipeline|featuregate|mdatagen|builder|ocb|semconv|' +
    'telemetry|provider|ottl|stanza|contrib|core|k8s|releases?|packaging|general)$',
);
/** Below a kind, these are libraries for the authors of components. */
const HELPER = new RegExp(
  `^x?(?:${KIND}|scraper)(?!creator)|` +
    '^(?:helper|test|internal|all|\\*|auth|experimental|sendingqueue|queuebatch|)$',
);
/** A list or a pattern, of which a reading as one name would miss a part. */
const COMPOUND = new RegExp(
  `[^a-z0-9/ ]| (?:and|or) |(?:${KIND})\\S* .*(?:${KIND})|.(?:${KIND})/(?:${KIND})$`,
);
const SPACED = new RegExp(`\\b([a-z0-9]{1,60}) (${KIND})(?: and (${KIND}))?\\b`, 'g');

export function meaningOf(label: string): Meaning {
  const text = squash(label).trim();
  const isCompound = COMPOUND.test(text);
  const names = isCompound ? namesMentioned({ text, notes: '' }) : componentNamesIn(text);
  if (names.length > 0) return { of: isCompound ? 'unrecognised' : 'component', names };

  const segments = text.split('/');
  const [first = ''] = segments;
  if (SHARED.test(first)) {
    return { of: 'everyone', names: segments.flatMap((name) => LIBRARY_USERS.get(name) ?? []) };
  }
  return { of: 'unrecognised', names: KINDS.map((kind) => `${kind}/${first.replaceAll(' ', '')}`) };
}

/** Reads `receiver/chrony`, `nginxreceiver`, `datadog receiver`, and paths below any of them. */
function componentNamesIn(text: string): string[] {
  const [, kind, path = ''] = KIND_FIRST.exec(text) ?? [];
  if (kind) {
    const segments = path.replaceAll(' ', '').split('/');
    if (HELPER.test(segments[0] ?? '')) return [];
    // `extension/storage/filestorage` names one extension, and not its whole family.
    const isFamily = kind === 'extension' && segments.length > 1;
    const named = isFamily && /^(?:storage|observer|encoding)$/.test(segments[0] ?? '') ? 1 : 0;
    const name = segments[named] ?? '';
    return [`${kind}/${name}`, `${kind}/${name.replace(kind, '')}`];
  }
  const [first = ''] = text.split('/');
  const [, name, suffix] = FUSED.exec(first) ?? [];
  return name && name !== 'x' && name !== 'all' ? [`${suffix}/${name.replaceAll(' ', '')}`] : [];
}

/** The components that an entry speaks of. Only a title is terse enough to trust "otlp exporter". */
export function namesMentioned({ text, notes }: { text: string; notes: string }): string[] {
  const plain = (prose: string): string => prose.toLowerCase().replace(/[`_]/g, '');
  const words = plain(`${text} ${notes}`).match(/[a-z0-9/]{1,200}/g) ?? [];
  const spaced = [...plain(text).matchAll(SPACED)].flatMap(([, name, ...kinds]) =>
    kinds.filter(Boolean).map((kind) => `${kind}/${name}`),
  );
  return [...words.flatMap(componentNamesIn), ...spaced];
}
