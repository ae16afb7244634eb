import type { FleetPlanView, GitPlanView, MoveView } from '../api/views/git-plan.js';
import type { ImpactView } from '../api/views/impact.js';
import type { MembershipPreviewView } from '../api/views/membership.js';
import type { RolloutPlanView } from '../api/views/rollout.js';
import { groupBy } from '../domain/collections.js';
import { describeFinding } from '../domain/gitops/findings.js';
import { counted } from '../domain/text.js';
import { coverageText } from './coverage-display.js';
import { placeOf } from './impact-display.js';
import type { Block } from './page.js';

const NAMES_SHOWN = 10;

export function pageOfPlan({ valid, errors, warnings, fleets }: GitPlanView): Block[] {
  const changed = fleets.filter(({ action }) => action !== 'unchanged');
  return [
    { heading: 'Tidegate plan', level: 1 },
    { text: valid ? summaryOf(fleets) : 'A sync would refuse this, and change nothing.' },
    ...listed('Errors:', errors.map(describeFinding)),
    ...listed('Warnings:', warnings.map(describeFinding)),
    ...changed.flatMap(blocksOfFleet),
  ];
}

function listed(title: string, items: string[]): Block[] {
  return items.length === 0 ? [] : [{ text: title }, { items }];
}

function summaryOf(fleets: FleetPlanView[]): string {
  const counts = [...groupBy(fleets, ({ action }) => action)].map(
    ([action, { length }]) => `${length} ${action === 'unchanged' ? action : `to ${action}`}`,
  );
  const isIdle = fleets.every(({ action }) => action === 'unchanged');
  return isIdle
    ? `No changes to ${counted(fleets.length, 'fleet')}.`
    : `Fleets: ${counts.join(', ')}.`;
}

function blocksOfFleet(fleet: FleetPlanView): Block[] {
  const { name, action, file, definition, diffs, membership, moves, warnings } = fleet;
  const heading: Block = { heading: `${name}: ${action} (${file})`, level: 2 };
  if (action === 'orphan') {
    return [heading, { text: 'It is no longer declared, and would go on serving what it does.' }];
  }
  return [
    heading,
    ...definition.map(({ patch }) => ({ patch })),
    ...diffs.flatMap(blocksOfDiff),
    ...(membership ? blocksOfMembership(membership) : []),
    ...moves.flatMap(blocksOfMove),
    ...listed('Mind:', warnings.map(messageOf)),
    ...blocksOfOutlook(fleet),
  ];
}

const messageOf = ({ message }: { message: string }): string => message;

function blocksOfDiff({ kind, name, masked, files }: FleetPlanView['diffs'][number]): Block[] {
  const patches = files.filter(({ change }) => change !== 'unchanged');
  const title = `${kind === 'config' ? 'Config' : 'Bundle'} ${name}`;
  if (patches.length > 0) {
    const text = masked ? `${title}, with secrets masked:` : `${title}:`;
    return [{ text }, ...patches.map(({ patch }) => ({ patch }))];
  }
  return [
    { text: `${title} is saved anew, with the same text${masked ? ' but for secrets' : ''}.` },
  ];
}

function blocksOfMembership(preview: MembershipPreviewView): Block[] {
  const fates = [
    [preview.joining, 'would join'],
    [preview.ownedElsewhere, 'would match, but stay in another fleet'],
    [preview.excluded, 'would match, but stay excluded until someone adds them'],
  ] as const;
  return fates.flatMap(([{ total, agents }, fate]): Block[] => {
    if (total === 0) return fate === 'would join' ? [{ text: 'No agent would join.' }] : [];
    const names = agents.slice(0, NAMES_SHOWN).map(({ name }) => name);
    const more = total > names.length ? ` and ${total - names.length} more` : '';
    return [{ text: `${counted(total, 'agent')} ${fate}: ${names.join(', ')}${more}.` }];
  });
}

function blocksOfMove(move: MoveView): Block[] {
  const { sort, agentType, name, action, ends, reason, rollout, upgrade } = move;
  const what = sort === 'config' ? `The ${agentType} default, ${name},` : `Collector ${name}`;
  const ending = ends === null ? '' : ` It replaces rollout ${ends}.`;
  if (action === 'set') return [{ text: `${what} is set at once: no member needs a rollout.` }];
  if (action === 'wait') return [{ text: `${what} has to wait. ${reason}` }];
  if (action === 'roll_back') {
    return [{ text: `Rollout ${ends} is rolled back, since Git no longer names what it spreads.` }];
  }
  const waves = rollout?.waves ?? upgrade?.waves ?? [];
  const agents = waves.reduce((sum, wave) => sum + wave.agents, 0);
  return [
    { text: `${what} rolls out to ${counted(agents, 'agent')} in waves.${ending}` },
    tableOfWaves(waves),
    ...(rollout ? [{ text: `Coverage: ${coverageText(rollout.coverage)}.` }] : []),
    ...(upgrade ? [{ text: upgrade.upgrade.impact }, ...blocksOfImpact(upgrade.impact)] : []),
    ...listed('Mind:', (rollout?.warnings ?? upgrade?.warnings ?? []).map(messageOf)),
  ];
}

function tableOfWaves(waves: RolloutPlanView['waves']): Block {
  const rows = waves.map(({ number, agents, approval }) => [
    String(number),
    String(agents),
    approval ? 'yes' : 'no',
  ]);
  return { table: [['Wave', 'Agents', 'Approval'], ...rows] };
}

function blocksOfImpact({ fleet, from, to, affected, everyone }: ImpactView): Block[] {
  const lineOf = ({ version, kind, text }: ImpactView['everyone'][number]): string =>
    `${version}, ${kind}: ${text}`;
  const used = affected.map((entry) => `${lineOf(entry)} (${entry.uses.map(placeOf).join('; ')})`);
  return [
    ...listed('On components that the fleet uses:', used),
    ...listed('For everyone:', everyone.map(lineOf)),
    { text: `For all of it, run: tidegate releases impact ${fleet} --from ${from} --to ${to}` },
  ];
}

function blocksOfOutlook({ outlook }: FleetPlanView): Block[] {
  if (outlook.length === 0) return [];
  const rows = outlook.map(({ agents, agentType, config, source, changing }) => [
    String(agents),
    agentType,
    config ?? 'nothing',
    source === 'none' ? '-' : source,
    String(changing),
  ]);
  return [
    { text: 'What its members get, once rollouts complete:' },
    { table: [['Agents', 'Type', 'Get', 'By', 'Changing'], ...rows] },
  ];
}
