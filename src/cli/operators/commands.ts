import type { Command } from 'commander';
import { addCatalogCommands } from './catalog.js';
import { addClusterCommands } from './clusters.js';
import { addPlanCommands } from './plans.js';
import { collect, readCommand } from '../options.js';
import type { SplitFlags } from './split.js';
import type { SyncFlags } from './sync.js';

export function addOperatorCommands(program: Command): void {
  const operators = program
    .command('operators')
    .description('Run different versions of a Kubernetes operator side by side.');

  // These two are loaded on demand, since parsers and the Kubernetes client come with them.
  readCommand(operators, 'split <bundle-dir>', 'Split a registry+v1 bundle, offline.')
    .requiredOption('--out <dir>', 'where to write api/ and controller/')
    .option(
      '--conversion-args <args>',
      'with which its image only serves webhooks: words, or a JSON list; repeatable',
      collect,
    )
    .option(
      '--requires <crd/version>',
      'an API that the controller also needs; repeatable',
      collect,
    )
    .action(async (folder: string, flags: SplitFlags) =>
      (await import('./split.js')).split(folder, flags),
    );
  addCatalogCommands(operators);
  addClusterCommands(operators);
  addPlanCommands(operators);
  operators
    .command('sync')
    .description(
      "Carry out a cluster's plans, and report its CRDs. Runs where its credentials are.",
    )
    .requiredOption('--cluster <name>', 'its name in Tidegate')
    .option('--token-file <file>', "holds the cluster's token, in place of TIDEGATE_TOKEN")
    .option('--kubeconfig <file>', "by default kubectl's, or else the pod's service account")
    .option(
      '--api-server-cidr <cidr>',
      'where pods see the API server, if not at its endpoints; repeatable',
      collect,
    )
    .option('--once', 'exit when nothing is left to do, or after waiting 20 seconds for something')
    .option('--dry-run', 'only print the manifests of its installs and of the running plan')
    .option('--proposal <id>', 'with --dry-run, those of this waiting plan')
    .action(async (flags: SyncFlags) => (await import('./sync.js')).sync(flags));
}
