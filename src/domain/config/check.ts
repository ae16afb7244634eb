import { unreadable, type ConfigCheck } from './finding.js';
import { defaultConfigLimits, type ConfigLimits } from './limits.js';
import { checkCollectorConfig } from './otelcol/check.js';
import { storageProblem } from './source.js';

export { defaultConfigLimits };

interface ConfigFile {
  body: string;
  agentType: string;
  /** One part of a bundle: what it names may be defined or wired in another part. */
  fragment?: boolean;
}

/** All that an agent type has to provide. */
type Checker = (file: ConfigFile, limits: ConfigLimits) => ConfigCheck;

const checkers = new Map<string, Checker>([['otelcol', checkCollectorConfig]]);

/** Says whether the agent would start on a config, and what its build has to contain. */
export function checkConfig(file: ConfigFile, limits = defaultConfigLimits): ConfigCheck {
  const problem = storageProblem(file.body, limits);
  if (problem) return unreadable(problem);
  const check = checkers.get(file.agentType);
  if (check) return check(file, limits);
  return { errors: [], notes: [], requirements: { state: 'not_derived', components: [] } };
}
