import type { Command } from 'commander';
import type { AgentView, ComponentsView, EffectiveConfigView } from '../api/views/agent.js';
import type { Explanation } from '../domain/offer/explain.js';
import { printAgent, printComponents } from './agent-display.js';
import { printEffectiveConfig, printExplanation } from './agent-display.js';
import { addAgentListCommands } from './agent-lists.js';
import { path, type Api } from './client.js';
import { connect } from './connect.js';
import { Misuse } from './errors.js';
import { withApprovalWait } from './held.js';
import { agentIdOf } from './lookup.js';
import { changeCommand, collect, readCommand } from './options.js';
import type { ChangeOptions, ReadOptions } from './options.js';
import { confirm, pairsOf, present } from './output.js';

export function addAgentCommands(program: Command): void {
  const agents = program
    .command('agents')
    .summary('Look at agents, and act on one.')
    .description('Look at agents, and act on one. Name it by its id, or by a name only it has.');

  addAgentListCommands(agents);

  readCommand(agents, 'show <agent>', 'Show an agent, with its health tree.').action(
    reading<AgentView>('', printAgent),
  );
  readCommand(agents, 'explain <agent>', 'Explain why an agent is offered what it is.').action(
    reading<Explanation>('/explain', printExplanation),
  );
  readCommand(agents, 'effective-config <agent>', 'Print what an agent runs, redacted.').action(
    reading<EffectiveConfigView>('/effective-config', printEffectiveConfig),
  );
  readCommand(agents, 'components <agent>', "List the components of an agent's build.").action(
    reading<ComponentsView>('/components', printComponents),
  );

  withApprovalWait(
    changeCommand(agents, 'tag <agent> [key=value...]', "Set or remove an agent's tags."),
  )
    .option('--remove <key>', 'a tag to remove; repeatable', collect)
    .action(tag);
  withApprovalWait(changeCommand(agents, 'rename <agent> [name]', 'Give an agent a name.'))
    .option('--reset', 'go back to its host name')
    .action(rename);
  changeCommand(agents, 'restart <agent>', 'Ask an agent to restart.').action(
    acting('restart', (name) => `asked ${name} to restart`),
  );
  withApprovalWait(
    changeCommand(agents, 'retry-config <agent>', 'Offer a config again that failed.'),
  ).action(acting('retry-config', (name) => `offering ${name} its config again`));
  withApprovalWait(changeCommand(agents, 'delete <agent>', "Delete an agent's record.")).action(
    remove,
  );
}

async function locate(agent: string): Promise<{ api: Api; resource: string }> {
  const api = await connect();
  return { api, resource: path`/agents/${await agentIdOf(api, agent)}` };
}

function reading<View>(
  part: string,
  render: (view: View) => void,
): (agent: string, options: ReadOptions) => Promise<void> {
  return async (agent, options) => {
    const { api, resource } = await locate(agent);
    present(options, await api.get<View>(resource + part), render);
  };
}

function acting(
  action: string,
  lineFor: (name: string) => string,
): (agent: string, options: ChangeOptions) => Promise<void> {
  return async (agent, options) => {
    const { api, resource } = await locate(agent);
    const body = { reason: options.reason };
    const answer = await api.post<AgentView>(`${resource}/actions/${action}`, body);
    confirm(options, answer, lineFor(answer.name));
  };
}

async function tag(
  agent: string,
  pairs: string[],
  options: ChangeOptions & { remove?: string[] },
): Promise<void> {
  const changes = [
    ...(options.remove ?? []).map((key) => [key, null] as const),
    ...pairs.map(splitTag),
  ];
  if (changes.length === 0) throw new Misuse('No tag is named. Add key=value, or --remove key.');
  const { api, resource } = await locate(agent);
  const body = { tags: Object.fromEntries<string | null>(changes), reason: options.reason };
  const answer = await api.patch<AgentView>(resource, body);
  confirm(options, answer, `the tags of ${answer.name} are now: ${pairsOf(answer.tags) || 'none'}`);
}

function splitTag(pair: string): [string, string] {
  const at = pair.indexOf('=');
  if (at < 1) throw new Misuse(`"${pair}" is not a tag. Write it as key=value.`);
  return [pair.slice(0, at), pair.slice(at + 1)];
}

async function rename(
  agent: string,
  name: string | undefined,
  options: ChangeOptions & { reset?: boolean },
): Promise<void> {
  if ((name === undefined) !== Boolean(options.reset)) {
    throw new Misuse('Give either a new name or --reset.');
  }
  const { api, resource } = await locate(agent);
  const body = { name: name ?? null, reason: options.reason };
  const answer = await api.patch<AgentView>(resource, body);
  confirm(options, answer, `agent ${answer.id} is now named ${answer.name}`);
}

async function remove(agent: string, options: ChangeOptions): Promise<void> {
  const { api, resource } = await locate(agent);
  await api.delete(resource, { reason: options.reason });
  confirm(options, undefined, `deleted agent ${agent}`);
}
