import { distinct } from '../collections.js';
import { conflict, type DomainError } from '../errors.js';
import { compileSelector, selectorKeys, type Subject } from '../selector/match.js';
import { counted } from '../text.js';
import type { Rule } from './schema.js';

export interface RuledFleet {
  name: string;
  rules: Rule[];
}

export interface Ownable extends Subject {
  /** The fleets whose rules may not take it, since a person removed or moved it. */
  excluded: string[];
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

/** Gives the names of the fleets whose enabled rules match an agent that they have not excluded. */
export function compileClaims(fleets: RuledFleet[]): (agent: Ownable) => string[] {
  const tests = fleets.map(({ name, rules }) => ({ name, matches: compileRules(rules) }));
  return (agent) => {
    const claiming = tests.filter(
      ({ name, matches }) => !agent.excluded.includes(name) && matches(agent),
    );
    return distinct(claiming.map(({ name }) => name));
  };
}

export function agentsMatching<Agent extends Subject>(rules: Rule[], agents: Agent[]): Agent[] {
  return agents.filter(compileRules(rules));
}

/** `matches` are the agents that the new rules match. */
export function overlapOf(matches: Ownable[], others: RuledFleet[]): DomainError | undefined {
  const claimsOn = compileClaims(others);
  const contested = matches.filter((agent) => claimsOn(agent).length > 0);
  const [example] = contested;
  if (!example) return undefined;
  const rivals = [...new Set(contested.flatMap(claimsOn))].map((name) => `"${name}"`);
  return conflict(
    'rules_overlap',
    `These rules match ${counted(contested.length, 'agent')} that the rules of ` +
      `${rivals.join(' and ')} match too, such as ${example.name}.`,
    'Narrow or disable the rules on one side, so that each agent matches one fleet.',
  );
}
