import { dialectOf, typeByContent } from './dialects.js';
import { MAX_FINDINGS, type ConfigCheck, type Finding } from './finding.js';

interface Text {
  agentType: string;
  body: string;
  /** In a bundle, the key of its entry. */
  file?: string;
}

/** Adds to a check that the text is plainly for another agent, which explains all the rest. */
export function withOtherType(check: ConfigCheck, { agentType, body, file }: Text): ConfigCheck {
  const actual = dialectOf(agentType)?.recognises(body) ? undefined : typeByContent(body);
  // A collector's check is strict, so what passes it is a collector's, whatever it resembles.
  const isStrict = agentType === 'otelcol';
  if (!actual || (isStrict && check.errors.length === 0)) return check;

  const problem = `This looks like a config for ${actual}, but it is read as ${agentType}.`;
  const finding: Finding = {
    code: 'other_agent_type',
    message: `${problem} Set agentType to "${actual}" (in the CLI, --type ${actual}).`,
    ...(file !== undefined && { file }),
    line: 1,
    column: 1,
  };
  const sort = isStrict ? 'errors' : 'notes';
  const cause = file === undefined ? problem : `In ${file}: ${problem}`;
  return {
    ...check,
    [sort]: [finding, ...check[sort]].slice(0, MAX_FINDINGS),
    requirements: { ...check.requirements, state: 'underivable', cause },
  };
}
