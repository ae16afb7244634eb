import { groupBy } from '../collections.js';
import { listComponents, type Component, type Components } from './components.js';
import { newNameOf } from './renames.js';
import { coversTwin, twinOf, type Twins } from './twins.js';

type TwinsByName = ReadonlyMap<string, { twins: Twins }[]>;

/** What one build can load. */
export class Inventory {
  private readonly modules: Map<string, Component['module']>;
  /** A fleet has few builds and versions, and asks about them once for each agent. */
  private answers = new WeakMap<readonly string[], string[]>();

  constructor(
    components: Components,
    private twinsByName: TwinsByName,
  ) {
    this.modules = new Map(listComponents(components).map(({ name, module }) => [name, module]));
  }

  learn(twinsByName: TwinsByName): void {
    this.twinsByName = twinsByName;
    this.answers = new WeakMap();
  }

  lacking(required: readonly string[]): string[] {
    const missing = this.answers.get(required) ?? required.filter((name) => !this.has(name));
    this.answers.set(required, missing);
    return missing;
  }

  /** A new name stands for its old one. A build from before the rename rejects the new one. */
  has(component: string): boolean {
    const { modules } = this;
    if (modules.has(component) || modules.has(newNameOf(component) ?? component)) return true;
    return (this.twinsByName.get(component) ?? []).some(({ twins }) => {
      const name = twinOf(twins, component);
      const module = modules.get(name);
      return module?.path === twins.module && coversTwin(twins, name, module.version);
    });
  }
}

/** The builds that agents have reported, read in the light of all renames known. */
export class Inventories {
  private readonly builds = new Map<string, Inventory>();
  private twinsByName: TwinsByName = new Map();

  constructor(builds: { id: string; components: Components }[] = [], twins: Twins[] = []) {
    this.learn(twins);
    for (const { id, components } of builds) this.add(id, components);
  }

  add(id: string, components: Components): void {
    if (!this.builds.has(id)) this.builds.set(id, new Inventory(components, this.twinsByName));
  }

  /** Replaces what was learned before. */
  learn(all: Twins[]): void {
    const named = all.flatMap((twins) => twins.names.map((name) => ({ name, twins })));
    this.twinsByName = groupBy(named, ({ name }) => name);
    for (const build of this.builds.values()) build.learn(this.twinsByName);
  }

  keepOnly(ids: ReadonlySet<string>): void {
    for (const id of this.builds.keys()) {
      if (!ids.has(id)) this.builds.delete(id);
    }
  }

  /** Undefined for an agent whose build is not known. */
  of(id: string | null): Inventory | undefined {
    return id === null ? undefined : this.builds.get(id);
  }
}
