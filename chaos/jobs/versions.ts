import { aConfig } from '../../test/support/configs.js';

/** Its label, which agents note, is unique in the run. `directive` says how agents fail on it. */
export async function save({ history, requester }, fleet, directive) {
  const number = history.versions.filter((version) => version.fleet === fleet).length + 1;
  const label = `${fleet}-${number}`;
  const body = aConfig(label, directive);
  const path = `/fleets/${fleet}/configs/main/versions`;
  const saved = await requester.change('config.save', path, { body });
  const version = { id: saved.body.id, fleet, number, label, body, isBad: Boolean(directive) };
  history.versions.push(version);
  return version;
}

export async function deploy(run, { fleet }) {
  const { id, label } = await save(run, fleet);
  run.history.deploys.push({ label, sentAt: Date.now() });
  await run.requester.change('fleet.deploy', `/fleets/${fleet}/actions/deploy`, { version: id });
  run.history.defaults[fleet] = { id, label };
  return `${label} is acknowledged`;
}
