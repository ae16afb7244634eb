import { Argument, type Command } from 'commander';
import type { ClusterView, NewClusterView } from '../../api/views/operator.js';
import { path } from '../client.js';
import { connect } from '../connect.js';
import { withApprovalWait } from '../held.js';
import { hint } from '../hint.js';
import { changeCommand, listCommand, readCommand } from '../options.js';
import type { ChangeOptions, ListOptions, ReadOptions } from '../options.js';
import { confirm, present, presentList, print, shortTime } from '../output.js';
import { say } from '../say.js';
import { printCluster } from './display.js';

export function addClusterCommands(operators: Command): void {
  const clusters = operators.command('clusters').description('Manage Kubernetes clusters.');

  changeCommand(
    clusters,
    'create <cluster>',
    'Register a cluster, and print the token of its sync.',
  )
    .option('--approval', 'hold each plan until another user approves it')
    .action(create);
  listCommand(clusters, 'list', 'List clusters.').action(list);
  readCommand(clusters, 'show <cluster>', 'Show which controller holds which API version.').action(
    show,
  );
  withApprovalWait(
    changeCommand(clusters, 'approval <cluster>', 'Turn approval of its plans on or off.'),
  )
    .addArgument(new Argument('<setting>').choices(['on', 'off']))
    .action(setApproval);
  changeCommand(clusters, 'renew-token <cluster>', 'Replace the token of its sync.').action(
    renewToken,
  );
  changeCommand(clusters, 'delete <cluster>', 'Forget a cluster. Nothing in it changes.')
    .option('--force', 'even if it has installs')
    .action(remove);
}

async function create(
  name: string,
  options: ChangeOptions & { approval?: boolean },
): Promise<void> {
  const { approval, reason } = options;
  const api = await connect();
  const cluster = await api.post<NewClusterView>('/clusters', { name, approval, reason });
  presentToken(options, cluster, `created cluster ${name}`);
}

async function renewToken(name: string, options: ChangeOptions): Promise<void> {
  const api = await connect();
  const resource = path`/clusters/${name}/actions/renew-token`;
  const cluster = await api.post<NewClusterView>(resource, { reason: options.reason });
  presentToken(options, cluster, `replaced the token of cluster ${name}`);
}

function presentToken(options: ReadOptions, cluster: NewClusterView, news: string): void {
  say.done(`${news}; its token is shown only now`);
  present(options, cluster, ({ token }) => print(token));
  say.next(`give it to "${hint(`operators sync --cluster ${cluster.name} --token-file FILE`)}"`);
}

async function list(options: ListOptions): Promise<void> {
  const api = await connect();
  presentList(options, await api.list<ClusterView>('/clusters', {}, options.limit), 'clusters', {
    NAME: (cluster) => cluster.name,
    APPROVAL: (cluster) => cluster.approval,
    APIS: ({ installs }) => installs.filter(({ kind }) => kind === 'api').length,
    CONTROLLERS: ({ installs }) => installs.filter(({ kind }) => kind === 'controller').length,
    'LAST REPORT': (cluster) => shortTime(cluster.reportedAt) ?? 'never',
  });
}

async function show(name: string, options: ReadOptions): Promise<void> {
  const api = await connect();
  present(options, await api.get<ClusterView>(path`/clusters/${name}`), printCluster);
}

async function setApproval(name: string, setting: string, options: ChangeOptions): Promise<void> {
  const api = await connect();
  const request = { approval: setting === 'on', reason: options.reason };
  const cluster = await api.patch<ClusterView>(path`/clusters/${name}`, request);
  confirm(options, cluster, `approval is ${setting} for cluster ${name}`);
}

async function remove(name: string, options: ChangeOptions & { force?: boolean }): Promise<void> {
  const api = await connect();
  await api.delete(path`/clusters/${name}`, { force: options.force, reason: options.reason });
  confirm(options, undefined, `deleted cluster ${name}`);
}
