import { RENAMES, type Rename } from './renames-table.js';

const BY_OLD_NAME = new Map<string, Rename>(
  Object.entries(RENAMES).flatMap(([kind, renames]) =>
    renames.map((rename) => [`${kind}/${rename.from}`, rename] as const),
  ),
);

/** What became of a component, given as `kind/type`, if that is an old name. */
export function renameOf(component: string): Rename | undefined {
  return BY_OLD_NAME.get(component);
}

/** The present name of a component that upstream has renamed, both as `kind/type`. */
export function newNameOf(component: string): string | undefined {
  const rename = renameOf(component);
  return rename && component.slice(0, -rename.from.length) + rename.to;
}

const NEW_NAMES = new Set([...BY_OLD_NAME.keys()].map(newNameOf));

/** Whether the table has this component, by its old name or its new one. */
export function isRenamed(component: string): boolean {
  return BY_OLD_NAME.has(component) || NEW_NAMES.has(component);
}
