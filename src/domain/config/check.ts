import type { BundleText, ConfigText } from './dialect.js';
import { dialectOf } from './dialects.js';
import { unreadable, type ConfigCheck } from './finding.js';
import { joinChecks } from './join.js';
import { defaultConfigLimits, type ConfigLimits } from './limits.js';
import { storageProblem } from './source.js';

export { defaultConfigLimits };

interface OfType {
  agentType: string;
}

/** Says whether the agent would start on a config, and what its build has to contain. */
export function checkConfig(text: ConfigText & OfType, limits = defaultConfigLimits): ConfigCheck {
  const problem = storageProblem(text.body, limits);
  if (problem) return unreadable(problem);
  const dialect = dialectOf(text.agentType);
  if (dialect) return dialect.check(text, limits);
  return { errors: [], notes: [], requirements: { state: 'not_derived', components: [] } };
}

/** The same for several files that an agent reads together. */
export function checkBundle(
  bundle: BundleText & OfType,
  limits = defaultConfigLimits,
): ConfigCheck {
  const dialect = dialectOf(bundle.agentType);
  const isStorable = bundle.files.every(({ body }) => !storageProblem(body, limits));
  if (dialect?.checkBundle && isStorable) return dialect.checkBundle(bundle, limits);
  return checkOneByOne(bundle, limits);
}

function checkOneByOne(
  { files, agentType }: BundleText & OfType,
  limits: ConfigLimits,
): ConfigCheck {
  const entries = files.map(({ key, body }) => ({
    key,
    ...checkConfig({ body, agentType, fragment: true }, limits),
  }));
  return joinChecks(entries);
}
