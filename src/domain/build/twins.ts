import semver from 'semver';
import { groupBy } from '../collections.js';
import { listComponents, type Components } from './components.js';
import { newNameOf } from './renames.js';

/** Two names that a build lists for one module: a rename that the table does not have yet. */
export interface Twins {
  names: [string, string];
  module: string;
  version?: string;
}

const MOST_PER_BUILD = 200;

export function twinsIn(components: Components): Twins[] {
  const withModule = listComponents(components).filter(({ module }) => module);
  const groups = groupBy(withModule, ({ kind, module }) => `${kind} ${module?.path}`);
  const twins: Twins[] = [];
  // With three or more, the module is a whole distribution's, and its components are unrelated.
  for (const [first, second, third] of groups.values()) {
    if (!first?.module || !second || third) continue;
    if (newNameOf(first.name) === second.name || newNameOf(second.name) === first.name) continue;
    const { path, version } = first.module;
    twins.push({ names: [first.name, second.name], module: path, version });
  }
  return twins.slice(0, MOST_PER_BUILD);
}

/**
 * Whether a build that lists `name` alone also loads its twin, which only the newer name does.
 * Builds do not mark the deprecated one, so this goes by what renames have in common.
 */
export function coversTwin(twins: Twins, name: string, version: string | undefined): boolean {
  const twin = twinOf(twins, name);
  // Nearly all renames add underscores.
  if (squashed(name) === squashed(twin)) return name.length > twin.length;
  const order = compareVersions(version, twins.version);
  if (order === 1) return true;
  // A module keeps its path, and so the old name.
  if (isNamedAfter(twins.module, twin)) return true;
  return order === 0 && !isNamedAfter(twins.module, name);
}

export function twinOf({ names: [first, second] }: Twins, name: string): string {
  return name === first ? second : first;
}

function squashed(name: string): string {
  return name.replaceAll('_', '').toLowerCase();
}

function isNamedAfter(module: string, name: string): boolean {
  const [kind, type] = squashed(name).split('/');
  const folder = squashed(module).split('/').at(-1);
  return folder === `${type}${kind}` || folder === type;
}

function compareVersions(left?: string, right?: string): number | undefined {
  const [ours, theirs] = [semver.parse(left), semver.parse(right)];
  return ours && theirs ? ours.compare(theirs) : undefined;
}
