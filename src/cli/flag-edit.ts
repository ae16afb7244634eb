import type { FlagView } from '../api/views/flag.js';
import { messageOf } from '../domain/errors.js';
import type { VariantSpec } from '../domain/flag/schema.js';
import type { Api } from './client.js';
import { Misuse } from './errors.js';
import { readYaml } from './input.js';
import { versionIdOf } from './lookup.js';

export interface VariantOptions {
  variant?: string;
  match?: string | false;
  weight?: number | false;
  remove?: boolean;
}

interface Edit {
  fleet: string;
  flag: string;
  /** An id, or a config's or bundle's name. */
  version: string | undefined;
  options: VariantOptions;
}

/** Changes the one variant that the command line names, and leaves the others. */
export async function editVariants(
  api: Api,
  variants: VariantSpec[],
  edit: Edit,
): Promise<VariantSpec[]> {
  const { fleet, flag, options } = edit;
  const changes = [edit.version, options.match, options.weight, options.remove];
  if (variants.length > 0 && changes.every((change) => change === undefined)) return variants;

  const name = options.variant ?? impliedName(variants, flag);
  const before = variants.find((variant) => variant.name === name);
  if (options.remove) {
    if (!before) throw new Misuse(`Flag "${flag}" has no variant "${name}". Check its name.`);
    return variants.filter((variant) => variant !== before);
  }
  const version =
    edit.version === undefined ? before?.version : await versionIdOf(api, fleet, edit.version);
  if (version === undefined) {
    throw new Misuse(
      `Variant "${name}" is new. Name the version, config or bundle that it serves.`,
    );
  }
  const { match, weight } = options;
  const after: VariantSpec = {
    name,
    version,
    match: match === undefined ? before?.match : await selectorOf(match),
    weight: weight === false ? undefined : (weight ?? before?.weight),
  };
  return before ? variants.map((each) => (each === before ? after : each)) : [...variants, after];
}

function impliedName([first, second]: VariantSpec[], flag: string): string {
  if (second) throw new Misuse(`Flag "${flag}" has several variants. Name one with --variant.`);
  return first?.name ?? 'on';
}

async function selectorOf(text: string | false): Promise<VariantSpec['match']> {
  if (text === false) return undefined;
  const { parseSelector } = await import('../domain/selector/text.js');
  try {
    return parseSelector(text);
  } catch (error) {
    throw new Misuse(`--match: ${messageOf(error)}`);
  }
}

/** The API's body, in which a variant's version may also be a name. The server checks the rest. */
export async function readFlagFile(
  api: Api,
  fleet: string,
  file: string,
): Promise<Partial<FlagView>> {
  const flag = (await readYaml(file)) as Partial<FlagView> | null;
  if (!Array.isArray(flag?.variants)) {
    throw new Misuse(
      `${file} has no list of variants. Write it like { variants: [{ name, version }] }.`,
    );
  }
  for (const variant of flag.variants as (Partial<VariantSpec> | null)[]) {
    if (typeof variant?.version === 'string')
      variant.version = await versionIdOf(api, fleet, variant.version);
  }
  return flag;
}
