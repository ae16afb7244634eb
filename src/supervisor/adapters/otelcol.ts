import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import type { ComponentInventory } from '../../opamp/messages.js';
import type { Adapter, ConfigSet } from './adapter.js';

const KINDS = ['receivers', 'processors', 'exporters', 'connectors', 'extensions'];

/** It is restarted: SIGHUP stops every pipeline too, and cannot change the list of files. */
export const otelcol: Adapter = {
  name: 'otelcol',
  runArgs: configArgs,
  async validate(config, ask, agentArgs = []) {
    await ask(['validate', ...(await configArgs(config)), ...agentArgs]);
  },
  readyLine: /Everything is ready/,
  async version(ask) {
    const { stdout, stderr } = await ask(['--version']);
    return /\bv?(\d+\.\d+\.\d+\S*)/.exec(stdout + stderr)?.[1];
  },
  components: async (ask) => inventoryOf(readYaml((await ask(['components'])).stdout)),
};

async function configArgs({ files }: ConfigSet): Promise<string[]> {
  const extensions = await joinedExtensions(files);
  const sources = extensions ? [...files, `yaml:service::extensions: ${extensions}`] : files;
  return sources.flatMap((source) => ['--config', source]);
}

/**
 * A collector lets the last list of enabled extensions replace the others, while Tidegate's checks
 * and the upstream supervisor join them. Nothing, if that comes to the same.
 */
async function joinedExtensions(files: string[]): Promise<string | undefined> {
  if (files.length < 2) return undefined;
  let joined: unknown[] = [];
  let last: unknown[] = [];
  for (const file of files) {
    const root = readYaml(await readFile(file, 'utf8'));
    const service = member(root, 'service');
    const listed = member(root, 'service::extensions') ?? member(service, 'extensions');
    if (listed === undefined && service !== null) continue;
    last = Array.isArray(listed) ? listed : [];
    joined = Array.isArray(listed) ? [...new Set([...joined, ...last])] : [];
  }
  return joined.length > new Set(last).size ? JSON.stringify(joined) : undefined;
}

/** Releases have listed a kind as plain names, and as entries with or without a module. */
function inventoryOf(listing: unknown): ComponentInventory | undefined {
  const inventory: ComponentInventory = {};
  for (const kind of KINDS) {
    const entries = member(listing, kind);
    const types: Record<string, string> = {};
    for (const entry of Array.isArray(entries) ? (entries as unknown[]) : []) {
      const name = member(entry, 'name') ?? entry;
      const module = member(entry, 'module');
      if (typeof name === 'string') types[name] = typeof module === 'string' ? module : '';
    }
    inventory[kind] = types;
  }
  const isEmpty = Object.values(inventory).every((types) => Object.keys(types).length === 0);
  return isEmpty ? undefined : inventory;
}

/** What cannot be read here is left for the collector to judge. */
function readYaml(text: string): unknown {
  try {
    return parse(text, { merge: true, uniqueKeys: false, logLevel: 'error' });
  } catch {
    return undefined;
  }
}

function member(value: unknown, key: string): unknown {
  const isMap = typeof value === 'object' && value !== null;
  return isMap ? (value as Record<string, unknown>)[key] : undefined;
}
