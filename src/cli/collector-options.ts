import { Option, type Command } from 'commander';

export interface CollectorOptions {
  distribution?: string;
  collectorVersion?: string | false;
  allowDowngrade?: boolean;
  executor?: string;
  packageUrl?: string | false;
  checksumUrl?: string | false;
  webhook?: string;
}

const PLACEHOLDERS = '{distribution}, {version}, {os} and {arch}';

export function withCollectorOptions(command: Command): Command {
  const executor = new Option('--executor <executor>', 'what carries out an upgrade');
  return command
    .option('--distribution <name>', 'whose packages its collectors get, such as otelcol-contrib')
    .option('--collector-version <version>', 'its target; only a rollout changes collectors')
    .option('--allow-downgrade', 'allow a rollout to an older collector')
    .option('--no-allow-downgrade', 'refuse that')
    .addOption(executor.choices(['manual', 'updater', 'webhook']))
    .option('--package-url <template>', `a mirror or custom build, with ${PLACEHOLDERS}`)
    .option('--checksum-url <template>', 'where its checksums are, if not beside the packages')
    .option('--webhook <name>', "which of the server's executors.webhooks to call");
}

export function withCollectorRemovals(command: Command): Command {
  return command
    .option('--no-collector-version', 'remove the target')
    .option('--no-package-url', "use upstream's packages again")
    .option('--no-checksum-url', 'look for checksums beside the packages again');
}

/** The fields of the fleet's `collector`, as a merge patch. */
export function collectorOf(options: CollectorOptions): object {
  const { distribution, allowDowngrade, executor, webhook } = options;
  const orRemoval = (value?: string | false): string | null | undefined =>
    value === false ? null : value;
  return {
    distribution,
    version: orRemoval(options.collectorVersion),
    allowDowngrade,
    executor,
    packageUrl: orRemoval(options.packageUrl),
    checksumUrl: orRemoval(options.checksumUrl),
    webhook,
  };
}
