import type { ConfigCheck, Finding } from '../domain/config/finding.js';
import { RULES_VERSION } from '../domain/config/rules.js';
import { invalid } from '../domain/errors.js';
import type { Checker } from '../offload/inspector.js';
import type { VersionRow } from '../store/entities/fleets.js';

export type Text = Pick<VersionRow, 'kind' | 'agentType' | 'files' | 'fragment' | 'partial'>;

/** What is stored of a check, and replaced when the rules change. */
export type Derivation = Pick<VersionRow, 'notes' | 'requirements' | 'tapPoints' | 'rulesVersion'>;

export interface Verdict {
  errors: Finding[];
  derivation: Derivation;
}

/** Checks a config or a bundle by today's rules. */
export async function checkText(text: Text, inspector: Checker): Promise<Verdict> {
  const { errors, notes, requirements, tapPoints = null } = await inspect(text, inspector);
  return { errors, derivation: { notes, requirements, tapPoints, rulesVersion: RULES_VERSION } };
}

/** For a save. It comes before the fleet is locked, so that a large file never holds up a rollback. */
export async function deriveOrRefuse(text: Text, inspector: Checker): Promise<Derivation> {
  const { errors, derivation } = await checkText(text, inspector);
  assertNoErrors(errors);
  return derivation;
}

async function inspect(text: Text, inspector: Checker): Promise<ConfigCheck> {
  const { kind, agentType, files, fragment, partial } = text;
  const [file] = files;
  if (kind === 'bundle' || !file) return inspector.checkBundle({ agentType, files, partial });

  const check = await inspector.check({ body: file.body, agentType, fragment });
  const { components } = check.requirements;
  const requiredBy = Object.fromEntries(components.map((name) => [name, [file.key]]));
  return { ...check, requirements: { ...check.requirements, requiredBy } };
}

export function assertNoErrors(errors: Finding[], remedy = 'Correct it and save it again.'): void {
  const [first] = errors;
  if (!first) return;
  const entry = first.file === undefined ? '' : `In ${first.file}: `;
  const needsPlace = first.line !== undefined && !first.message.startsWith('Line ');
  const place = needsPlace ? `Line ${first.line}: ` : '';
  const others = errors.length > 1 ? ` There are ${errors.length} errors in all.` : '';
  throw invalid(
    'invalid_config',
    `An agent could not run this config. ${entry}${place}${first.message}${others}`,
    remedy,
    errors,
  );
}
