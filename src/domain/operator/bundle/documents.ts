import { Document, visit } from 'yaml';
import type { z } from 'zod';
import { defaultConfigLimits } from '../../config/limits.js';
import { readYaml } from '../../config/yaml.js';
import { entriesOf, isNull, type YamlNode, type YamlScalar } from '../../config/yaml/tree.js';
import { clip } from '../../text.js';
import { checkInput, sentenceOf } from '../../validation.js';
import { BUNDLE_LIMITS, invalidBundle, type BundleFile } from './files.js';

const SEPARATOR = /^---(?:[ \t]+(?:#.*)?)?$/m;

/** The values of a file's documents, typed as kubectl types them. Empty ones are left out. */
export function readDocuments({ path, body }: BundleFile): unknown[] {
  let linesBefore = 0;
  return body
    .replace(/^\uFEFF/, '')
    .split(SEPARATOR)
    .flatMap((text) => {
      // Aliases may not make a bundle much larger than its files are.
      const limits = { ...defaultConfigLimits, maxExpandedBytes: expansionLimitOf(text) };
      const read = readYaml(text, limits);
      if ('error' in read) {
        const { message, line = 1, column } = read.error;
        const position = { line: linesBefore + line, column };
        const problem = message.replace(/^Line \d+/, `Line ${position.line}`);
        throw invalidBundle(path, problem, 'Then try again.', position);
      }
      linesBefore += text.split('\n').length - 1;
      return isNull(read.root) ? [] : [valueOf(read.root)];
    });
}

function expansionLimitOf(text: string): number {
  return Math.min(BUNDLE_LIMITS.fileBytes, 10 * Buffer.byteLength(text));
}

function valueOf(node: YamlNode): unknown {
  if (node.kind === 'list') return node.items.map(valueOf);
  if (node.kind === 'scalar') return scalarOf(node);
  return Object.fromEntries(entriesOf(node).map(({ key, value }) => [key.text, valueOf(value)]));
}

/** Kubernetes reads YAML 1.1, in which `0644` is octal and `no` is false. */
function scalarOf(node: YamlScalar): unknown {
  const { text, style, tag } = node;
  if ((style !== 'plain' && style !== 'flow') || tag?.endsWith('str')) return text;
  if (isNull(node)) return null;
  if (/^([yY]|[yY]es|YES|[tT]rue|TRUE|[oO]n|ON)$/.test(text)) return true;
  if (/^([nN]|[nN]o|NO|[fF]alse|FALSE|[oO]ff|OFF)$/.test(text)) return false;
  return numberOf(text) ?? text;
}

function numberOf(text: string): number | undefined {
  const [, sign, digits = ''] = /^([-+]?)([\d.][\w.+-]*)$/.exec(text) ?? [];
  if (digits === '') return undefined;
  const value = Number(digits.replaceAll('_', '').replace(/^0([0-7]+)$/, '0o$1'));
  if (!Number.isFinite(value)) return undefined;
  return sign === '-' ? -value : value;
}

/** Reads the same under YAML 1.1 and 1.2, and in Go, which takes more for a number than either. */
export function writeDocument(value: unknown): string {
  const document = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value !== 'string') return;
      if (node.value === '<<' || numberOf(node.value) !== undefined) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0 });
}

export function parseDocument<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  path: string,
): z.output<Schema> {
  const result = checkInput(schema, value);
  if ('data' in result) return result.data;
  const [{ keys = [], message = '' } = {}] = result.faults;
  const problem = sentenceOf({ path: clip(keys.join('.'), 200), message });
  throw invalidBundle(path, problem, 'Correct that file.');
}
