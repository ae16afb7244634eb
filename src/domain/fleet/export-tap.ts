import { z } from 'zod';
import type { Coverage } from '../build/coverage.js';
import { REPORT_BUILDS } from '../build/friction.js';
import { MASK } from '../config/redaction/mask.js';
import { invalid } from '../errors.js';
import type { Warning } from '../offer/reach.js';
import { TAP_COMPONENT, type ExportTap } from '../offer/tap.js';
import { counted } from '../text.js';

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

/** The audit log masks every value, so a rotated one would not show otherwise. */
export function changedHeaders(before: ExportTap | null, after: ExportTap | null): string[] {
  const earlier = new Map(Object.entries(before?.headers ?? {}));
  return Object.entries(after?.headers ?? {})
    .filter(([name, value]) => earlier.get(name) !== value)
    .map(([name]) => name);
}

const GRPC_PORT = '4317';

/** What to know before a tap reaches a fleet. `coverage` is that of the tap's exporter alone. */
export function warningsOnTap(tap: ExportTap, coverage: Coverage, hasDefault: boolean): Warning[] {
  const { total, missing, unknown } = coverage;
  const { port, pathname } = new URL(tap.endpoint);
  const warnings: Warning[] = [];
  const warn = (code: string, agents: number, message: string): void => {
    warnings.push({ code, agents, message });
  };

  if (missing > 0) {
    const outcome =
      'No config starts on them while the tap is on, so each stays on its last good one';
    const lack = `built without ${TAP_COMPONENT}, which the export tap needs`;
    warn('missing_component', missing, `${counted(missing, 'agent')}: ${lack}. ${outcome}.`);
  }
  if (unknown > 0) {
    const doubt = `not known to have ${TAP_COMPONENT}, which the export tap needs`;
    warn('unknown_build', unknown, `${counted(unknown, 'agent')}: ${doubt}. ${REPORT_BUILDS}`);
  }
  if (!hasDefault && total > 0) {
    warn(
      'no_default',
      total,
      'The tap travels with a config, and the fleet has no collector default. Deploy one.',
    );
  }
  if (/\/v1\/(?:logs|metrics|traces)\/?$/.test(pathname)) {
    warn(
      'tap_endpoint',
      total,
      "The exporter adds /v1/ and the signal to the tap's endpoint. Leave that out.",
    );
  }
  if (port === GRPC_PORT) {
    warn(
      'tap_endpoint',
      total,
      `Port ${GRPC_PORT} usually takes gRPC, and the tap sends OTLP/HTTP. Try 4318.`,
    );
  }
  return warnings;
}
