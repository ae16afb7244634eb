import type { ConfigFile, Dialect, Format } from './dialect.js';
import { quote, type Finding } from './finding.js';
import { openingLine } from './opening.js';

const TITLES: Record<Format, string> = {
  yaml: 'YAML',
  json: 'JSON',
  toml: 'TOML',
  conf: 'classic text',
};

const YAML_KEY = /^["']?[\w.-]+["']?:(?:\s|$)/;

/** The error of an entry whose key would make the agent choose the wrong parser. */
export function keyFormatError(dialect: Dialect, { key, body }: ConfigFile): Finding | undefined {
  const expected = formatOfKey(dialect, { key, body });
  const actual = formatOfText(dialect, body);
  if (!expected || !actual || expected === actual) return undefined;
  if (expected === 'yaml' && actual === 'json') return undefined;
  const message =
    `The entry is ${TITLES[actual]}, but ${dialect.title} reads a file named ${quote(key)} as ` +
    `${TITLES[expected]}. Give it a key that ends in ".${dialect.formatOf(body)}".`;
  return { code: 'key_format_mismatch', message, file: key };
}

function formatOfKey(dialect: Dialect, { key, body }: ConfigFile): Format | undefined {
  const { byExtension = {}, otherwise } = dialect.parsers ?? {};
  const named = Object.entries(byExtension).find(([end]) => key.toLowerCase().endsWith(end));
  // Under any other name, an entry may be a script or data that the config refers to.
  return named?.[1] ?? (otherwise && dialect.recognises(body) ? otherwise : undefined);
}

/** Undefined where the text does not tell, as when it is only comments. */
function formatOfText(dialect: Dialect, body: string): Format | undefined {
  const format = dialect.formatOf(body);
  if (format !== 'yaml') return format;
  const opening = openingLine(body);
  if (opening.startsWith('{')) return 'json';
  return YAML_KEY.test(opening) ? 'yaml' : undefined;
}
