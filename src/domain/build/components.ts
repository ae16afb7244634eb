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
