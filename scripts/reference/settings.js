import { z } from 'zod';
import { settingsSchema } from '../../dist/server/settings.js';
import { code, table } from './markdown.js';

const INTRODUCTION = `\`tidegate dev\`, \`serve\`, \`migrate\` and \`bootstrap\` read these from the YAML file that \`-c\` names. A
dot in a key stands for nesting, and \`[]\` for each item of a list. Flags win over the environment, and that over the file. An unknown
key stops the start.

Write durations like \`500ms\`, \`30s\`, \`10m\` or \`7d\`, and sizes in bytes or like \`512KiB\` or \`8MiB\`.
In \`tidegate dev\`, \`logLevel\` is \`warn\` unless the file sets it.`;

export function settingsReference() {
  const rows = rowsOf(settingsSchema, []);
  return ['# Settings', INTRODUCTION, table(['Key', 'Default', 'Description'], rows)];
}

function rowsOf(schema, keys) {
  const { shape, element } = schema instanceof z.ZodPipe ? schema.out : schema;
  if (shape) return Object.entries(shape).flatMap(([key, part]) => rowsOf(part, [...keys, key]));
  if (schema.def.innerType?.shape) return rowsOf(schema.def.innerType, keys);
  if (element?.shape) return rowsOf(element, keys.with(-1, `${keys.at(-1)}[]`));

  const { defaultValue = [], innerType = schema } = schema.def;
  const choices = innerType instanceof z.ZodEnum ? innerType.options.map(code).join(', ') : '';
  const description = [schema.description, choices && `One of ${choices}.`].filter(Boolean);
  const shownDefault = [defaultValue].flat().map(code).join(', ');
  return [[code(keys.join('.')), shownDefault, description.join(' ')]];
}
