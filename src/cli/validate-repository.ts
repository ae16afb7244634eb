import { realpath, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { groupBy } from '../domain/collections.js';
import type { Finding, Requirements } from '../domain/config/finding.js';
import { defaultConfigLimits as limits } from '../domain/config/limits.js';
import { readRepository } from '../domain/gitops/repository.js';
import { declaresSomething } from '../domain/gitops/survey.js';
import { scan } from '../integrations/git/scan.js';
import { Tree } from '../integrations/git/tree.js';
import { readLocalRepository } from './repository.js';
import type { FileVerdict, Verdict } from './validate-check.js';

const NONE: Requirements = { state: 'not_derived', components: [] };

/** Whether it is, or has, a fleet file. Otherwise its files are checked as plain configs. */
export async function isRepository(path: string): Promise<boolean> {
  const stats = await stat(path).catch(() => undefined);
  // A pipe can be read only once.
  if (path === '-' || !(stats?.isFile() || stats?.isDirectory())) return false;
  const real = await realpath(path);
  const tree = new Tree(stats.isFile() ? dirname(real) : real);
  for (const found of (await scan(tree, stats.isFile() ? basename(real) : '')).yaml) {
    const text = await tree.read(found.real, limits.maxBytes);
    if (declaresSomething({ path: found.path, ...text }, limits)) return true;
  }
  return false;
}

export async function checkRepository(given: string): Promise<Required<Verdict>> {
  const local = await readLocalRepository(given);
  const { errors, warnings, configs, samples, fleets } = readRepository(local.files, limits);
  const byFile = (findings: Finding[]): Map<string | undefined, Finding[]> =>
    groupBy(findings, ({ file }) => file);
  const [errorsIn, warningsIn] = [byFile(errors), byFile(warnings)];
  const declared = local.files.declarations.map(({ path }) => path);
  const paths = new Set([...declared, ...configs.keys(), ...errorsIn.keys(), ...warningsIn.keys()]);

  const files = [...paths].map((path): FileVerdict => {
    const config = configs.get(path ?? '');
    return {
      path: path === undefined ? given : local.localPath(path),
      agentType: config?.agentType ?? null,
      fleets: fleets.filter(({ place }) => place.file === path).map(({ name }) => name),
      errors: (errorsIn.get(path) ?? []).map(withoutFile),
      warnings: (warningsIn.get(path) ?? []).map(withoutFile),
      requirements: config?.requirements ?? NONE,
    };
  });
  return { files, samples, passedOver: local.passedOver };
}

function withoutFile({ file, ...finding }: Finding): Finding {
  return finding;
}
