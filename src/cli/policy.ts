import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Policy, WaveSpec } from '../domain/rollout/policy.js';
import { Misuse } from './errors.js';
import { nameOfInput, readYaml } from './input.js';

export interface PolicyOptions extends Partial<Omit<Policy, 'windows'>> {
  policy?: string;
}

const WAVES_EXAMPLE = 'canary,25%:approval,50%:soak=10m';
const WAVE_SIZE = /^(canary|rest|\d+|\d+(\.\d+)?%)$/;

export function withPolicyOptions(command: Command): Command {
  return command
    .option('--policy <file>', 'a rollout policy in YAML; the flags below override its fields')
    .option('--waves <waves>', `cumulative sizes, such as ${WAVES_EXAMPLE}`, parseWaves)
    .option('--soak <duration>', 'how long an agent must stay healthy')
    .option('--apply-timeout <duration>', 'how long an agent may take to apply')
    .option('--offline-grace <duration>', 'how long an admitted agent may be away')
    .option('--max-failed <amount>', 'failures allowed in a wave: a count or a share', parseAmount)
    .option('--max-concurrent <amount>', 'agents that apply or soak at once', parseAmount)
    .addOption(
      new Option('--on-failure <action>', 'what too many failures lead to').choices([
        'rollback',
        'pause',
      ]),
    )
    .option('--allow-unknown', 'admit agents whose components are unknown');
}

/** Undefined if no option says anything. The server checks the fields. */
export async function policyOf(options: PolicyOptions): Promise<object | undefined> {
  const { waves, soak, applyTimeout, offlineGrace } = options;
  const { maxFailed, maxConcurrent, onFailure, allowUnknown } = options;
  const timing = { soak, applyTimeout, offlineGrace };
  const flags = { waves, ...timing, maxFailed, maxConcurrent, onFailure, allowUnknown };
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  if (options.policy === undefined && given.length === 0) return undefined;
  const written = options.policy === undefined ? {} : await readPolicy(options.policy);
  return { ...written, ...Object.fromEntries(given) };
}

async function readPolicy(file: string): Promise<object> {
  const policy = await readYaml(file);
  if (typeof policy === 'object' && policy !== null && !Array.isArray(policy)) return policy;
  throw new Misuse(`${nameOfInput(file)} holds no policy. Write keys such as waves: and soak:.`);
}

export function parseWaves(text: string): WaveSpec[] {
  return text.split(',').map((wave) => {
    const [size = '', ...marks] = wave.trim().split(':');
    if (!WAVE_SIZE.test(size)) {
      throw wrongWaves(`"${size}" is not canary, rest, a count or a percentage.`);
    }
    const spec: WaveSpec = size === 'rest' ? {} : { size: parseAmount(size) };
    for (const mark of marks) {
      if (mark === 'approval') spec.approval = true;
      else if (mark.startsWith('soak=')) spec.soak = mark.slice('soak='.length);
      else throw wrongWaves(`"${mark}" is neither approval nor soak=DURATION.`);
    }
    return spec;
  });
}

function wrongWaves(cause: string): InvalidArgumentError {
  return new InvalidArgumentError(`${cause} Write waves like ${WAVES_EXAMPLE}.`);
}

function parseAmount(text: string): number | string {
  return /^\d+$/.test(text) ? Number(text) : text;
}

/** As `--waves` spells it. A selector, which that flag cannot hold, follows as JSON. */
export function formatWave({ size, match, approval, soak }: WaveSpec): string {
  const words = [size ?? (match ? 'all' : 'rest'), approval && 'approval', soak && `soak=${soak}`];
  const text = words.filter(Boolean).join(':');
  return match ? `${text} of ${JSON.stringify(match)}` : text;
}

export function policyFields(policy: Policy): Record<string, string | number | undefined> {
  return {
    Waves: policy.waves.map(formatWave).join(', '),
    Soak: policy.soak,
    'Apply timeout': policy.applyTimeout,
    'Offline grace': policy.offlineGrace,
    'Max failed': policy.maxFailed,
    'Max concurrent': policy.maxConcurrent,
    'On failure': policy.onFailure,
    Windows: policy.windows.length > 0 ? JSON.stringify(policy.windows) : undefined,
  };
}
