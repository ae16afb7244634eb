import type { RolloutView } from '../api/views/rollout.js';
import { devFileIn, type DevInfo } from '../dev/dev-file.js';
import { connectSnippet, superviseCommand } from '../domain/agent/snippet.js';
import { findServer } from './connect.js';
import { hint, shellWord } from './hint.js';
import { print, printFields, printHeading } from './output.js';
import { say } from './say.js';
import { printSnippet } from './snippet.js';

type Step = [command: string, purpose: string];

const FIRST_STEPS: Step[] = [
  ['simulate --count 20', 'no collector at hand? Keep this running'],
  ['agents list', 'see who is connected'],
  ['fleets create edge --rule type=otelcol', 'gather the collectors in a fleet'],
  ['configs save edge main config.yaml', 'check and save a collector config'],
  ['rollouts start edge main --soak 5s --wait', 'roll it out in waves'],
];

export async function printWelcome(
  info: Omit<DevInfo, 'pids'>,
  dataDir: string,
  demoRollout: RolloutView | undefined,
): Promise<void> {
  printHeading('Tidegate is ready. Ctrl-C stops it.\n');
  const places = {
    'Web UI': info.signInUrl,
    API: `${info.apiUrl}/api/v1`,
    OpenAPI: `${info.apiUrl}/api/v1/openapi.json`,
    OpAMP: info.opampUrl,
    'Temporal UI': info.temporalUiUrl ?? undefined,
    'Tokens, addresses': devFileIn(dataDir),
  };
  printFields(places, '  ');
  print();
  printSnippet({
    snippet: connectSnippet(info.opampUrl, info.enrollmentToken),
    command: superviseCommand(info.opampUrl),
  });

  if (demoRollout) {
    const { fleet, wave } = demoRollout;
    printHeading(`The agents named sim-* are simulated. Wave ${wave} of ${fleet} awaits approval.`);
  }
  printHeading('Next, in another terminal:\n');
  const steps = demoRollout ? demoSteps(demoRollout) : FIRST_STEPS;
  const lines = steps.map(([command, purpose]) => [hint(command), `# ${purpose}`] as const);
  printFields(Object.fromEntries(lines), '  ');
  print();
  await warnIfOvershadowed(info.apiUrl, dataDir);
}

function demoSteps({ id, fleet, version }: RolloutView): Step[] {
  return [
    ['fleets list', 'see the fleets'],
    ['agents list --kind bridge', 'the Bridge, which gets no config'],
    [`configs diff ${version}`, 'what the rollout changes'],
    [`rollouts show ${id}`, 'where it stands'],
    [`rollouts approve ${id} --wait`, 'let it go on, and watch'],
    ['releases list', 'collector releases; the demo has made-up samples'],
    [`releases impact ${fleet}`, 'what an upgrade would break, and on which line'],
  ];
}

/** Or the commands above would change some other server's fleets. */
async function warnIfOvershadowed(apiUrl: string, dataDir: string): Promise<void> {
  const found = await findServer(process.env, process.cwd()).catch(() => undefined);
  if (!found || found.url === apiUrl) return;
  const remedies: Record<typeof found.source, string> = {
    TIDEGATE_URL: 'unset TIDEGATE_URL TIDEGATE_TOKEN',
    'the saved login': hint('logout'),
    'a running "tidegate dev"': `export TIDEGATE_DATA_DIR=${shellWord(dataDir)}`,
  };
  say.warn(`commands here go to ${found.url}, from ${found.source}, and not to this server`);
  say.next(`to change that, run: ${remedies[found.source]}`);
}
