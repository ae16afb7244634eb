import type { BundleText, ConfigText } from './dialect.js';
import { dialectOf } from './dialects.js';
import { MAX_FINDINGS, unreadable, type ConfigCheck } from './finding.js';
import { joinChecks } from './join.js';
import { keyFormatError } from './key-format.js';
import { defaultConfigLimits, type ConfigLimits } from './limits.js';
import { withOtherType } from './other-type.js';
import { findMask } from './redact.js';
import { storageProblem } from './source.js';

export { defaultConfigLimits };

interface OfType {
  agentType: string;
}

export type Draft = Required<ConfigText> & OfType;
export type BundleDraft = BundleText & OfType;

/** All that a save refuses. A bundle's entries have been through this already. */
export function checkSavedConfig(draft: Draft, limits: ConfigLimits): ConfigCheck {
  const result = checkConfig(draft, limits);
  return { ...result, errors: [...result.errors, ...findMask(draft.body, limits)] };
}

/** Says whether the agent would start on a config, and what its build has to contain. */
export function checkConfig(text: ConfigText & OfType, limits = defaultConfigLimits): ConfigCheck {
  const problem = storageProblem(text.body, limits);
  if (problem) return unreadable(problem);
  const dialect = dialectOf(text.agentType);
  if (dialect) return withOtherType(dialect.check(text, limits), text);
  return { errors: [], notes: [], requirements: { state: 'not_derived', components: [] } };
}

/** The same for several files that an agent reads together. */
export function checkBundle(bundle: BundleDraft, limits = defaultConfigLimits): ConfigCheck {
  const check = checkContents(bundle, limits);
  const dialect = dialectOf(bundle.agentType);
  const misnamed = bundle.files.flatMap((file) => (dialect && keyFormatError(dialect, file)) ?? []);
  return { ...check, errors: [...misnamed, ...check.errors].slice(0, MAX_FINDINGS) };
}

function checkContents(bundle: BundleDraft, limits: ConfigLimits): ConfigCheck {
  const { agentType, files } = bundle;
  const dialect = dialectOf(agentType);
  const isStorable = files.every(({ body }) => !storageProblem(body, limits));
  if (!dialect?.checkBundle || !isStorable) return checkOneByOne(bundle, limits);
  return files.reduceRight(
    (check, { key, body }) => withOtherType(check, { agentType, body, file: key }),
    dialect.checkBundle(bundle, limits),
  );
}

function checkOneByOne({ files, agentType }: BundleDraft, limits: ConfigLimits): ConfigCheck {
  const entries = files.map(({ key, body }) => ({
    key,
    ...checkConfig({ body, agentType, fragment: true }, limits),
  }));
  return joinChecks(entries);
}
