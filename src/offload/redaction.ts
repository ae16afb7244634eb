import type { ConfigLimits } from '../domain/config/limits.js';
import { unpack, type Packed } from '../domain/config/packed.js';
import { redactConfig } from '../domain/config/redact.js';

// Apart from the other tasks, so that a gateway's thread loads nothing but this.

export interface FileSet {
  agentType: string;
  files: { key: string; body: string | Packed | null }[];
}

export interface RedactedFile {
  key: string;
  /** Null when it cannot be parsed, since its secrets then cannot be found. */
  body: string | null;
}

export function redact(task: { sets: FileSet[]; limits: ConfigLimits }): RedactedFile[][] {
  return task.sets.map(({ agentType, files }) =>
    files.map(({ key, body }) => {
      const text = body === null || typeof body === 'string' ? body : unpack(body).toString();
      return { key, body: text && (redactConfig(text, { agentType }, task.limits)?.body ?? null) };
    }),
  );
}
