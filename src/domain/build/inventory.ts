import { listComponents, type Component, type Components } from './components.js';
import { newNameOf } from './renames.js';
import { coversTwin, twinOf, type Twins } from './twins.js';

/** What one build can load. */
export interface Inventory {
  has(component: string): boolean;
}

/** The builds that agents have reported, read in the light of all renames known. */
export class Inventories {
  private readonly builds = new Map<string, Map<string, Component['module']>>();
  private twinsByName = new Map<string, Twins[]>();

  constructor(builds: { id: string; components: Components }[] = [], twins: Twins[] = []) {
    for (const { id, components } of builds) this.add(id, components);
    this.learn(twins);
  }

  add(id: string, components: Components): void {
    if (this.builds.has(id)) return;
    const listed = listComponents(components);
    this.builds.set(id, new Map(listed.map(({ name, module }) => [name, module])));
  }

  /** Replaces what was learned before. */
  learn(all: Twins[]): void {
    this.twinsByName = new Map();
    for (const twins of all) {
      for (const name of twins.names) {
        this.twinsByName.set(name, [...(this.twinsByName.get(name) ?? []), twins]);
      }
    }
  }

  keepOnly(ids: ReadonlySet<string>): void {
    for (const id of this.builds.keys()) {
      if (!ids.has(id)) this.builds.delete(id);
    }
  }

  /** Undefined for an agent whose build is not known. */
  of(id: string | null): Inventory | undefined {
    const listed = id === null ? undefined : this.builds.get(id);
    return listed && { has: (component) => this.loads(listed, component) };
  }

  /** A new name stands for its old one. A build from before the rename rejects the new one. */
  private loads(listed: Map<string, Component['module']>, component: string): boolean {
    if (listed.has(component) || listed.has(newNameOf(component) ?? component)) return true;
    return (this.twinsByName.get(component) ?? []).some((twins) => {
      const name = twinOf(twins, component);
      const module = listed.get(name);
      return module?.path === twins.module && coversTwin(twins, name, module.version);
    });
  }
}
