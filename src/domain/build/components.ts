import { parseModule } from './module.js';

/** As agents report them: by plural kind, then by type, the module that it was built from. */
export type Components = Record<string, Record<string, string>>;

export interface Component {
  kind: string;
  /** `kind/type`, as requirements spell it. */
  name: string;
  module: ReturnType<typeof parseModule>;
}

export function listComponents(components: Components): Component[] {
  return Object.entries(components).flatMap(([plural, types]) => {
    const kind = plural.replace(/s$/, '');
    return Object.entries(types).map(([type, module]) => ({
      kind,
      name: `${kind}/${type}`,
      module: parseModule(module),
    }));
  });
}

/** Many times the largest distribution. A longer list would hold up a gateway. */
const MOST_COMPONENTS = 5000;

/** A host without module information reports empty maps, which means unknown, not nothing. */
export function describesBuild(components: Components): boolean {
  const count = Object.values(components).flatMap((types) => Object.keys(types)).length;
  return count > 0 && count <= MOST_COMPONENTS;
}
