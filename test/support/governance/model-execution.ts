import { noteStaleness } from './model-review.js';
import { destinationOf, fleetsOf, joinByRule, sourceOf, suitorsOf } from './model.js';

// How a membership change runs. Its `fate` is what one of its targets, the `culprit`, makes of the
// config: `refuse` fails it, and `stall` keeps it running until a later step ends it.

export function claim(model, proposal) {
  proposal.state = 'running';
  for (const name of proposal.targets) model.agents[name].isClaimed = true;
}

/** Takes a proposal that has just claimed its targets as far as it gets by itself. */
export function execute(model, proposal) {
  const { change, targets } = proposal;
  proposal.earlier = structuredClone({ agents: model.agents, fleets: model.fleets });
  for (const name of targets) place(model, model.agents[name], change);
  if (change.operation === 'set_rules') model.fleets[change.fleet].zones = change.zones;
  noteStaleness(model);

  if (change.fate === 'stall') model.agents[change.culprit].runs = earlierRunOf(proposal);
  else if (change.fate === 'refuse') compensate(model, proposal, 'failed');
  else complete(model, proposal);
}

const earlierRunOf = ({ earlier, change }) => earlier.agents[change.culprit].runs;

function place(model, agent, change) {
  const destination = destinationOf(change);
  const suitors = agent.fleet === null ? [] : suitorsOf(agent, fleetsOf(model));
  const served = model.fleets[destination]?.serves;
  const configs = {
    keep: agent.runs,
    restore: agent.ranBeforeJoining,
    deploy: change.version ?? served,
    follow: served,
  };
  Object.assign(agent, {
    fleet: destination,
    formerFleets: [...agent.formerFleets, agent.fleet],
    excluded: [...agent.excluded, ...suitors].filter((name) => name !== destination).sort(),
    ranBeforeJoining: agent.runs,
    runs: configs[change.policy],
  });
}

export function complete(model, proposal) {
  const { change } = proposal;
  if (change.fate === 'stall') model.agents[change.culprit].runs = change.version;
  release(model, proposal, destinationOf(change), 'completed');
}

export function compensate(model, proposal, state) {
  const { change, targets, earlier } = proposal;
  for (const name of targets) model.agents[name] = { ...earlier.agents[name] };
  if (change.operation === 'set_rules') {
    model.fleets[change.fleet].zones = earlier.fleets[change.fleet].zones;
  }
  release(model, proposal, sourceOf(change), state);
}

/** The targets then catch up with the deploys and the rules that had left them alone. */
function release(model, proposal, owner, state) {
  const served = model.fleets[owner]?.serves;
  const hasMissedDeploy = served !== proposal.earlier.fleets[owner]?.serves;
  for (const name of proposal.targets) {
    model.agents[name].isClaimed = false;
    if (hasMissedDeploy) model.agents[name].runs = served;
  }
  Object.assign(proposal, { state, earlier: null });
  joinByRule(model);
}
