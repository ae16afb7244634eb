import { Option, type Command } from 'commander';
import type { ComparisonView } from '../api/views/changes.js';
import type { ImpactView } from '../api/views/impact.js';
import type { RefreshView, ReleaseDetailView, ReleaseView } from '../api/views/release.js';
import type { TrackerView } from '../api/views/release.js';
import type { Detail } from './changes-display.js';
import { path, type Api } from './client.js';
import { connect } from './connect.js';
import { Failure, Misuse } from './errors.js';
import { hint } from './hint.js';
import { printImpact } from './impact-display.js';
import { changeCommand, listCommand, readCommand } from './options.js';
import type { ChangeOptions, ListOptions, ReadOptions } from './options.js';
import { confirm, present, print, printJson } from './output.js';
import { distributionsOf, printComparison, printRelease } from './release-display.js';
import { printReleases } from './release-display.js';
import { say } from './say.js';
import { assertRefreshed, printTracker, refreshedText, warnIfNotCurrent } from './tracker.js';

interface Choice {
  distribution?: string;
}

interface ReleaseFilters extends ListOptions, Choice {
  acknowledged?: boolean;
  unacknowledged?: boolean;
}

interface RangeOptions extends ReadOptions, Detail {
  from?: string;
  to?: string;
}

const USUAL_DISTRIBUTION = 'otelcol-contrib';

export function addReleaseCommands(program: Command): void {
  const releases = program
    .command('releases')
    .description('Follow upstream collector releases, and see what an upgrade breaks.');

  listCommand(releases, 'list', 'List stable releases, newest first, a row for each version.')
    .option('--distribution <name>', 'only this distribution, such as otelcol-contrib')
    .option('--acknowledged', 'only those that someone has reviewed')
    .addOption(new Option('--unacknowledged', 'only the others').conflicts('acknowledged'))
    .action(list);
  readCommand(releases, 'show <version>', "Show a release's breaking changes and deprecations.")
    .option('--distribution <name>', 'only this distribution')
    .action(show);
  withRange(readCommand(releases, 'compare', 'List all changes between two versions.'))
    .option('--fleet <fleet>', 'mark those on components that this fleet uses')
    .action(compare);
  withRange(
    readCommand(releases, 'impact <fleet>', 'Show which changes of an upgrade concern a fleet.'),
  ).action(impact);
  readCommand(releases, 'snippet <version>', 'Print the YAML that names it in a fleet file.')
    .option('--distribution <name>', `which one (default: ${USUAL_DISTRIBUTION}, if it is listed)`)
    .action(snippet);
  changeCommand(releases, 'acknowledge <version>', 'Mark a release as reviewed.')
    .option('--distribution <name>', 'only this distribution (default: all)')
    .action(acknowledge);
  changeCommand(releases, 'refresh', 'Poll for releases now. Exits 1 unless that succeeds.').action(
    refresh,
  );
  readCommand(releases, 'status', 'Show how the polls for releases have gone.').action(status);
}

function withRange(command: Command): Command {
  return command
    .option('--from <version>', "start after this one (default: the fleet's oldest collector)")
    .option('--to <version>', 'end with this one (default: the newest release)')
    .option('--notes', 'print the notes and links of every entry');
}

async function list(options: ReleaseFilters): Promise<void> {
  const { distribution, json, limit } = options;
  const acknowledged = options.unacknowledged ? false : options.acknowledged;
  const api = await connect();
  // The table's limit counts versions, and the API's counts each of their distributions.
  const query = { distribution, acknowledged };
  const page = await api.list<ReleaseView>('/releases', query, json ? limit : undefined);
  present(options, page, ({ items }) => printReleases(items, limit));
  await warnIfNotCurrent(api);
}

async function show(version: string, options: ReadOptions & Choice): Promise<void> {
  const api = await connect();
  const releases = await findReleases(api, version, options);
  present(options, await readDetail(api, releases), (detail) => printRelease(detail, releases));
  await warnIfNotCurrent(api);
}

async function compare(options: RangeOptions & { fleet?: string }): Promise<void> {
  const { from, to, fleet } = options;
  if (from === undefined && fleet === undefined) {
    throw new Misuse('The comparison has no start. Give --from, or --fleet.');
  }
  const api = await connect();
  const comparison = await api.get<ComparisonView>('/releases/compare', { from, to, fleet });
  present(options, comparison, () => printComparison(comparison, options));
  // Only the impact knows which of the fleet's configs could not be looked into.
  if (fleet !== undefined && !options.json) {
    say.next(`an entry without ▸ may apply too: see "${hint(`releases impact ${fleet}`)}"`);
  }
  await warnIfNotCurrent(api);
}

async function impact(fleet: string, options: RangeOptions): Promise<void> {
  const { from, to } = options;
  const api = await connect();
  const answer = await api.get<ImpactView>(path`/fleets/${fleet}/impact`, { from, to });
  present(options, answer, () => printImpact(answer, options));
  await warnIfNotCurrent(api);
}

async function snippet(version: string, options: ReadOptions & Choice): Promise<void> {
  const api = await connect();
  const detail = await readDetail(api, await findReleases(api, version, options));
  present(options, detail, () => {
    if (detail.sample) print('# A sample release, made up for the demo.');
    print(detail.snippet.trimEnd());
    say.detail('merge this into a fleet file in Git, and the next sync starts the upgrade');
  });
}

async function acknowledge(version: string, options: ChangeOptions & Choice): Promise<void> {
  const api = await connect();
  const items: ReleaseView[] = [];
  for (const release of await findReleases(api, version, options)) {
    const action = `${resourceOf(release)}/actions/acknowledge`;
    items.push(await api.post<ReleaseView>(action, { reason: options.reason }));
  }
  const name = items.some(({ sample }) => sample) ? `the sample release ${version}` : version;
  const page = { items, total: items.length, next: null };
  confirm(options, page, `${name} is acknowledged for ${distributionsOf(items)}`);
  if (items.some(({ breakingCount }) => breakingCount === null)) {
    say.warn(`a changelog of ${version} is unknown, so it may break more than you have seen`);
  }
}

async function refresh(options: ChangeOptions): Promise<void> {
  const api = await connect();
  say.step('polling for releases');
  const body = { reason: options.reason };
  const answer = await api.post<RefreshView>('/releases/actions/refresh', body);
  if (options.json) printJson(answer);
  assertRefreshed(answer);
  say.done(refreshedText(answer));
}

async function status(options: ReadOptions): Promise<void> {
  const api = await connect();
  present(options, await api.get<TrackerView>('/releases/status'), printTracker);
}

/** A version's releases, one for each distribution. */
async function findReleases(
  api: Api,
  version: string,
  { distribution }: Choice,
): Promise<[ReleaseView, ...ReleaseView[]]> {
  const { items } = await api.list<ReleaseView>('/releases');
  const ofVersion = items.filter((release) => release.version === version.replace(/^v/, ''));
  const [first, ...rest] = ofVersion.filter(
    (release) => distribution === undefined || release.distribution === distribution,
  );
  if (first) return [first, ...rest];
  if (ofVersion.length > 0) {
    throw new Failure(`Release ${version} has no distribution "${distribution}".`, [
      `choose from ${distributionsOf(ofVersion)}`,
    ]);
  }
  await warnIfNotCurrent(api);
  throw new Failure(`No release "${version}" is known.`, [
    `list the releases with "${hint('releases list')}"`,
    `if it has only just come out, run "${hint('releases refresh')}"`,
  ]);
}

function readDetail(
  api: Api,
  releases: [ReleaseView, ...ReleaseView[]],
): Promise<ReleaseDetailView> {
  const usual = releases.find(({ distribution }) => distribution === USUAL_DISTRIBUTION);
  return api.get(resourceOf(usual ?? releases[0]));
}

function resourceOf({ distribution, version }: ReleaseView): string {
  return path`/releases/${distribution}/${version}`;
}
