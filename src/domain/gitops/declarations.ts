import type { z } from 'zod';
import { suggest } from '../config/report.js';
import { isObject } from '../patch.js';
import { checkInput, type Fault } from '../validation.js';
import { fieldsOf, type Document } from './documents.js';
import type { Findings } from './findings.js';
import { fleetFileSchema, KINDS, sampleFileSchema } from './schema.js';
import type { FleetFile, SampleFile } from './schema.js';

/** Undefined if the document has faults, which are then among the findings. */
export function readDeclaration(
  document: Document,
  findings: Findings,
): FleetFile | SampleFile | undefined {
  const { kind } = fieldsOf(document.value);
  if (kind === 'SampleAgent') return parse(sampleFileSchema, document, findings);
  if (kind === 'Fleet' || typeof kind !== 'string') {
    return parse(fleetFileSchema, document, findings);
  }
  const remedy = suggest(kind, KINDS, `Use ${KINDS.join(' or ')}.`);
  const message = `There is no such kind. ${remedy}`;
  findings.error({ code: 'unknown_kind', message, ...document.placeOf(['kind']) });
  return undefined;
}

function parse<Schema extends z.ZodType>(
  schema: Schema,
  document: Document,
  findings: Findings,
): z.output<Schema> | undefined {
  const result = checkInput(schema, withoutEmptySections(document.value));
  if ('data' in result) return result.data;
  const misspelt = new Set(result.faults.flatMap(meantPath));
  for (const { keys, message, isUnknownKey } of result.faults) {
    // A key that is misspelt is also missing, and that is one mistake.
    if (misspelt.has(keys.join('.'))) continue;
    const shown = withoutSecrets(keys);
    findings.error({
      code: isUnknownKey ? 'unknown_key' : 'invalid_value',
      message: `${shown.join('.')}: ${withRemedy(message)}`,
      path: shown.join('::'),
      ...document.placeOf(keys),
    });
  }
  return undefined;
}

/** With a space missing, `{key:value}` is all key, and a header's value is a secret. */
function withoutSecrets(keys: string[]): string[] {
  const isHeader = keys[1] === 'exportTap' && keys[2] === 'headers';
  return keys.slice(0, isHeader ? 3 : undefined).map((key) => key.replace(/[:=].*/s, '…'));
}

function meantPath({ keys, meant }: Fault): string[] {
  return meant === undefined ? [] : [keys.with(-1, meant).join('.')];
}

function withRemedy(message: string): string {
  if (/expected string, received (number|boolean)/.test(message)) {
    return 'This has to be text. Put it in quotes.';
  }
  if (message.includes('expected boolean')) return 'Write true or false.';
  if (message.endsWith('received null')) return 'This has no value. Give it one, or remove it.';
  return /[.?]$/.test(message) ? message : `${message}.`;
}

/** `rules:` with all its lines commented out. Further down, a missing value stays a mistake. */
function withoutEmptySections(value: unknown): unknown {
  const { spec, ...rest } = fieldsOf(value);
  if (spec === null || spec === undefined) return rest;
  if (!isObject(spec)) return value;
  const sections = Object.entries(spec).map(([key, section]) => [key, section ?? undefined]);
  return { ...rest, spec: Object.fromEntries(sections) as unknown };
}
