import { z } from 'zod';
import { MASK } from '../config/redaction/mask.js';
import { invalid } from '../errors.js';
import type { ExportTap } from '../offer/tap.js';

const MAX_HEADERS = 32;

const endpointSchema = z
  .string()
  .max(2000)
  .refine(
    (text) => /^https?:\/\/[!-~]+$/.test(text) && URL.canParse(text),
    'Give the base URL of an OTLP/HTTP receiver, such as https://otlp.example.com:4318.',
  )
  .refine(
    (text) => !/[?#]|^https?:\/\/[^/]*@/.test(text),
    'Everyone can read the endpoint. Move its query or credentials into a header.',
  );

const headersSchema = z
  .record(
    z.string().regex(/^[A-Za-z0-9][\w.-]{0,127}$/, 'A header name has letters, digits and ._-'),
    z
      .string()
      .regex(/^[ -~]{0,8192}$/, 'A header value is one line of up to 8192 ASCII characters.'),
  )
  .refine((headers) => Object.keys(headers).length <= MAX_HEADERS, `Use at most ${MAX_HEADERS}.`);

export const exportTapSchema = z.strictObject({
  endpoint: endpointSchema.describe('Every pipeline also exports to this, by OTLP/HTTP.'),
  headers: headersSchema.default({}).describe('Values are write-only, and read as a mask.'),
});

export interface StoredTap extends ExportTap {
  changedAt: string;
}

export function maskedTap(tap: ExportTap | null): ExportTap | null {
  if (!tap) return null;
  const headers = Object.keys(tap.headers).map((name) => [name, MASK] as const);
  return { endpoint: tap.endpoint, headers: Object.fromEntries(headers) };
}

/** A value that is sent back as it was read keeps its secret, so the mask never reaches an agent. */
export function unmaskedTap(tap: ExportTap, stored: ExportTap | null): ExportTap {
  const secrets = new Map(Object.entries(stored?.headers ?? {}));
  const headers = Object.entries(tap.headers).map(([name, value]) => {
    const secret = value === MASK ? secrets.get(name) : value;
    if (secret !== undefined) return [name, secret] as const;
    throw invalid(
      'masked_secret',
      `Header "${name}" of the export tap has ${MASK} in place of its value.`,
      'Give the real value.',
    );
  });
  return { endpoint: tap.endpoint, headers: Object.fromEntries(headers) };
}
