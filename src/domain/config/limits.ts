export interface ConfigLimits {
  /** Size of one file, as UTF-8. */
  maxBytes: number;
  /** Mappings and lists inside one another, through aliases too. */
  maxDepth: number;
  /** Size that a YAML file would have with every alias written out. */
  maxExpandedBytes: number;
}

const MEBIBYTE = 1024 * 1024;

export const defaultConfigLimits: ConfigLimits = {
  maxBytes: 2 * MEBIBYTE,
  maxDepth: 100,
  maxExpandedBytes: 16 * MEBIBYTE,
};

/** Reading recurses, so no setting may allow more nesting than the call stack holds. */
const SAFE_DEPTH = 400;

export function depthLimit({ maxDepth }: ConfigLimits): number {
  return Math.min(maxDepth, SAFE_DEPTH);
}

/** Whether a reader stopped at a limit, rather than at a mistake. */
export function isPastLimit({ code }: { code: string }): boolean {
  return code === 'too_deep' || code === 'too_many_aliases';
}

export function formatBytes(bytes: number): string {
  return bytes % MEBIBYTE === 0 ? `${bytes / MEBIBYTE} MiB` : `${bytes} bytes`;
}
