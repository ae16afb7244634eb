import { conflict } from '../errors.js';
import { compileSelector, selectorKeys, type Subject } from '../selector/match.js';
import { counted } from '../text.js';
import type { Rule } from './schema.js';

export interface RuledFleet {
  name: string;
  rules: Rule[];
}

function compileRules(rules: Rule[]): (agent: Subject) => boolean {
  const tests = rules.filter((rule) => rule.enabled).map((rule) => compileSelector(rule.match));
  return (agent) => tests.some((test) => test(agent));
}

/** The keys that any enabled rule looks at. */
export function ruleKeys(fleets: RuledFleet[]): string[] {
  const enabled = fleets.flatMap((fleet) => fleet.rules).filter((rule) => rule.enabled);
  return [...new Set(enabled.flatMap((rule) => selectorKeys(rule.match)))];
}

/** Gives the names of the fleets whose enabled rules match an agent. */
export function compileClaims(fleets: RuledFleet[]): (agent: Subject) => string[] {
  const tests = fleets.map(({ name, rules }) => ({ name, matches: compileRules(rules) }));
  return (agent) => tests.filter(({ matches }) => matches(agent)).map(({ name }) => name);
}

export function agentsMatching<Agent extends Subject>(rules: Rule[], agents: Agent[]): Agent[] {
  return agents.filter(compileRules(rules));
}

/** `matches` are the agents that the new rules match. */
export function assertNoOverlap(matches: Subject[], others: RuledFleet[]): void {
  const claimsOn = compileClaims(others);
  const contested = matches.filter((agent) => claimsOn(agent).length > 0);
  const [example] = contested;
  if (!example) return;
  const rivals = [...new Set(contested.flatMap(claimsOn))].map((name) => `"${name}"`);
  throw conflict(
    'rules_overlap',
    `These rules match ${counted(contested.length, 'agent')} that the rules of ` +
      `${rivals.join(' and ')} match too, such as ${example.name}.`,
    'Narrow or disable the rules on one side, so that each agent matches one fleet.',
  );
}
