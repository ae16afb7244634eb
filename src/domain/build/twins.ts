import semver from 'semver';
import { groupBy } from '../collections.js';
import type { Component } from './components.js';
import { isRenamed } from './renames.js';

/** Two names that a build lists for one module: a rename that the table does not have yet. */
export interface Twins {
  names: [string, string];
  module: string;
  version?: string;
}

const MOST_PER_BUILD = 200;

export function twinsIn(listed: Component[]): Twins[] {
  const withModule = listed.filter(({ module }) => module);
  const groups = groupBy(withModule, ({ kind, module }) => `${kind} ${module?.path}`);
  const twins: Twins[] = [];
  // With three or more, the module is a whole distribution's, and its components are unrelated.
  for (const [first, second, third] of groups.values()) {
    if (!first?.module || !second || third) continue;
    // A component has at most one alias, so the table has the last word on those that it knows.
    if (isRenamed(first.name) || isRenamed(second.name)) continue;
    const { path, version } = first.module;
    const pair: Twins = { names: [first.name, second.name], module: path, version };
    if (isOneComponent(pair, first.kind)) twins.push(pair);
  }
  return twins.slice(0, MOST_PER_BUILD);
}

/** An in-house module such as `acme/components` may just as well hold two unrelated ones. */
function isOneComponent({ names, module }: Twins, kind: string): boolean {
  const [first, second] = names;
  if (squashed(first) === squashed(second)) return true;
  const [parent, folder] = module.split('/').slice(-2);
  if (parent === kind || folder?.endsWith(kind)) return true;
  return names.some((name) => isNamedAfter(module, name));
}

/**
 * Whether a build that lists `name` alone also loads its twin, which only the newer name does.
 * Builds do not mark the deprecated one, so this goes by what renames have in common.
 */
export function coversTwin(twins: Twins, name: string, version: string | undefined): boolean {
  const twin = twinOf(twins, name);
  // Nearly all renames add underscores.
  if (squashed(name) === squashed(twin)) return name.length > twin.length;
  // A module keeps its path, and so the old name.
  if (isNamedAfter(twins.module, name)) return false;
  if (isNamedAfter(twins.module, twin)) return true;
  const order = compareVersions(version, twins.version);
  return order !== undefined && order >= 0;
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
