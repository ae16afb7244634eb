import { entriesOf, type YamlNode, type YamlScalar } from '../yaml/tree.js';

const INDENT = '  ';
const STANDARD_TAG = 'tag:yaml.org,2002:';
/** YAML reads a longer key only after a question mark. */
const LONGEST_SIMPLE_KEY = 1000;
/** Not printable, or a line break to Go's reader. */
const NEEDS_ESCAPE = /[^ -~\xA0-\u2027\u202A-\uFEFE\uFF00-\uFFFD]/g;
const NOT_PLAIN = /^(?:[-?:](?: |$)|---|\.\.\.)|: | #|:$/;

/**
 * Writes a tree in block style, with aliases and merge keys resolved. A plain scalar keeps its
 * spelling and a quoted one its quotes, so the collector gives each the type that it had. The
 * library's writer would leave characters unescaped that Go's reader refuses or folds.
 */
export function writeYaml(root: YamlNode): string {
  const lines: string[] = [];
  write(root, '', '', lines);
  return `${lines.join('\n')}\n`;
}

/** `lead` is the key or dash that the node follows, and `indent` that of the node's own lines. */
function write(node: YamlNode, lead: string, indent: string, lines: string[]): void {
  const follow = (text: string): void => {
    lines.push(lead && text ? `${lead} ${text}` : lead + text);
  };
  if (node.kind === 'scalar') {
    follow(tagged(node, literalBlock(node, indent) ?? inline(node)));
    return;
  }
  const members = node.kind === 'map' ? entriesOf(node) : node.items;
  if (members.length === 0) {
    follow(node.kind === 'map' ? '{}' : '[]');
    return;
  }

  const sharesLine = lead.endsWith('-');
  if (lead && !sharesLine) lines.push(lead);
  let margin = sharesLine ? `${lead} ` : indent;
  for (const member of members) {
    if ('key' in member) {
      write(member.value, margin + keyOf(member.key, indent), indent + INDENT, lines);
    } else {
      write(member, `${margin}-`, indent + INDENT, lines);
    }
    margin = indent;
  }
}

function keyOf(key: YamlScalar, indent: string): string {
  const text = tagged(key, inline(key));
  const isSimple = key.text !== '' && text.length <= LONGEST_SIMPLE_KEY;
  return isSimple ? `${text}:` : `? ${text}\n${indent}:`;
}

function inline({ text, style }: YamlScalar): string {
  const isPlain = style === 'plain' || style === 'flow';
  // Whatever cannot stay plain is a string in any case.
  if (isPlain && !NOT_PLAIN.test(text) && text.search(NEEDS_ESCAPE) === -1) return text;
  return JSON.stringify(text).replace(
    NEEDS_ESCAPE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Keeps a block readable where that takes no indicator of indentation or trailing lines. */
function literalBlock({ text, style }: YamlScalar, indent: string): string | undefined {
  if (style !== 'block') return undefined;
  const endsLine = text.endsWith('\n');
  const lines = (endsLine ? text.slice(0, -1) : text).split('\n');
  const isSimple = /^\S/.test(text) && Boolean(lines.at(-1)?.trim());
  if (!isSimple || lines.some((line) => line.search(NEEDS_ESCAPE) !== -1)) return undefined;
  return [endsLine ? '|' : '|-', ...lines.map((line) => line && indent + line)].join('\n');
}

function tagged({ tag }: YamlScalar, text: string): string {
  if (tag === undefined) return text;
  const short = tag.replace(STANDARD_TAG, '!!');
  const written = /^!!?[\w-]*$/.test(short) ? short : `!<${encodeURI(tag)}>`;
  return `${written} ${text}`;
}
