import { can } from '../agent/capabilities.js';
import { REPORT_BUILDS } from '../build/friction.js';
import { listed } from '../build/gate.js';
import { groupBy } from '../collections.js';
import { conflict, invalid, type DomainError } from '../errors.js';
import { ineligibility } from '../offer/eligibility.js';
import { fitFor } from '../offer/plan.js';
import type { Warning } from '../offer/reach.js';
import { contentFor } from '../offer/resolve.js';
import { counted } from '../text.js';
import type { MembershipRequest } from './request.js';
import { alreadyRuns, servedTo, type Mover, type Scene } from './placement.js';

const REMEDIES = {
  agent_ineligible: 'Choose the config policy keep for them.',
  nothing_to_deploy: 'Deploy a default to the destination first, or name a version.',
  agent_type_mismatch: 'Propose each agent type apart, or leave the version out.',
  agent_offline: 'Wait for them, leave them out, or choose the config policy keep.',
  agent_unverifiable:
    'Set capabilities.reports_remote_config: true on them, or choose the config policy keep.',
  missing_component: 'Upgrade them first, leave them out, or choose another config.',
} as const;

const REMEDY_FOR_RULES =
  'Narrow the rules, or choose the config policy keep or follow, which wait for no agent.';

type Code = keyof typeof REMEDIES;

/** A rule takes whatever matches it, including agents to which no config of this kind can go. */
const NO_OBSTACLE_TO_A_RULE: Code[] = [
  'agent_ineligible',
  'nothing_to_deploy',
  'agent_type_mismatch',
];

interface Finding {
  agent: Mover;
  /** What it has to apply. */
  version: string | null;
  obstacle?: { code: Code; cause: string };
  isFitUnknown?: boolean;
}

export interface Preflight {
  /** By agent id, for those that have to apply one. */
  versions: Map<string, string>;
  warnings: Warning[];
}

/** Refuses a change of config that an agent could not take or confirm. */
export function preflight(
  agents: Mover[],
  request: MembershipRequest,
  scene: Scene,
  restorable: ReadonlyMap<string, string>,
): Preflight {
  const { configPolicy, operation } = request;
  if (configPolicy === 'keep' || configPolicy === 'follow') {
    return { versions: new Map(), warnings: [] };
  }
  const wantedBy = (agent: Mover): string | undefined =>
    configPolicy === 'restore'
      ? restorable.get(agent.id)
      : (request.version ?? servedTo(agent, scene));
  const isExcused = ({ obstacle }: Finding): boolean =>
    operation === 'set_rules' && !!obstacle && NO_OBSTACLE_TO_A_RULE.includes(obstacle.code);

  const findings = agents.map((agent) => examine(agent, wantedBy(agent), scene));
  const refusal = refusalOf(
    findings.filter((finding) => !isExcused(finding)),
    operation === 'set_rules',
  );
  if (refusal) throw refusal;
  const planned = findings.flatMap(({ agent, version }) =>
    version === null ? [] : [[agent.id, version] as const],
  );
  return { versions: new Map(planned), warnings: warningsOn(findings) };
}

function examine(agent: Mover, version: string | undefined, scene: Scene): Finding {
  const { destination, known } = scene;
  const blocked = (code: Code, cause: string): Finding => ({
    agent,
    version: null,
    obstacle: { code, cause },
  });
  const barred = ineligibility(agent, destination?.bridge);
  if (barred) return blocked('agent_ineligible', barred.reason);
  if (version === undefined) {
    return blocked('nothing_to_deploy', `The destination serves no ${agent.type} config.`);
  }
  const content = contentFor(agent, destination, version, known);
  if (!content) {
    return blocked('agent_type_mismatch', `Version ${version} is not one for this ${agent.type}.`);
  }
  if (alreadyRuns(agent, content)) return { agent, version };

  const fit = fitFor(agent, { tap: destination?.tap ?? null }, version, known);
  if (fit.verdict === 'missing') {
    return blocked('missing_component', `Its build lacks ${listed(fit.missing)}.`);
  }
  if (!can(agent, 'ReportsRemoteConfig')) {
    return blocked('agent_unverifiable', 'It does not report its config status.');
  }
  if (!agent.online) return blocked('agent_offline', 'It is offline.');
  return { agent, version, isFitUnknown: fit.verdict === 'unknown' };
}

/** Names the first kind of obstacle, with all the agents that have it. */
function refusalOf(findings: Finding[], isByRule: boolean): DomainError | undefined {
  const blocked = findings.filter(({ obstacle }) => obstacle);
  const [alike = []] = groupBy(blocked, ({ obstacle }) => obstacle?.code).values();
  const [first] = alike;
  if (!first?.obstacle) return undefined;

  const { code, cause } = first.obstacle;
  const names = listed(alike.map(({ agent }) => agent.name));
  const others = blocked.length - alike.length;
  const more = others > 0 ? ` There are other obstacles for ${counted(others, 'agent')}.` : '';
  const example = alike.length > 1 ? `${first.agent.name}: ${cause}` : cause;
  const message = `The config of ${names} cannot be changed. ${example}${more}`;
  const refuse = code === 'agent_type_mismatch' ? invalid : conflict;
  return refuse(code, message, isByRule ? REMEDY_FOR_RULES : REMEDIES[code]);
}

function warningsOn(findings: Finding[]): Warning[] {
  const unknown = findings.filter(({ isFitUnknown }) => isFitUnknown).length;
  const excused = findings.filter(({ obstacle }) => obstacle).length;
  const warnings = [
    {
      code: 'unknown_fit',
      agents: unknown,
      message: `${counted(unknown, 'agent')}: not known to have the components. ${REPORT_BUILDS}`,
    },
    {
      code: 'not_deployed',
      agents: excused,
      message: `${counted(excused, 'agent')}: joining without this config, which cannot go to them.`,
    },
  ];
  return warnings.filter(({ agents }) => agents > 0);
}
