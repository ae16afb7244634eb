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

export function formatBytes(bytes: number): string {
  return bytes % MEBIBYTE === 0 ? `${bytes / MEBIBYTE} MiB` : `${bytes} bytes`;
}
