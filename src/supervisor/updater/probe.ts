import { execFile, type ExecFileException } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../domain/errors.js';
import type { Output } from '../adapters/adapter.js';
import { otelcol } from '../adapters/otelcol.js';
import { sameVersion } from '../packages/versions.js';
import { describeExit, lastWords } from '../process/last-words.js';
import { type Collector, environmentOf } from './collectors.js';
import type { UpdaterSettings } from './settings.js';
import { findConfig, type User } from './storage.js';

/** The supervisor turns this on for each binary that has it, and one that lacks it would refuse. */
const IDLE_GATE = 'service.AllowNoPipelines';
const GATES_FLAG = '--feature-gates';

interface Circumstances {
  user: User;
  cwd: string;
  env: NodeJS.ProcessEnv;
  args: string[];
}

/**
 * Questions a binary as the supervisor would run it: with the collector's arguments and variables,
 * which its config may quote, and as its user, so that no download or config gains root.
 */
export class Probe {
  private constructor(
    private readonly settings: UpdaterSettings,
    private readonly circumstances: Circumstances,
  ) {}

  static async like(collector: Collector | undefined, settings: UpdaterSettings): Promise<Probe> {
    const { path, owner } = await findConfig(settings.storage);
    return new Probe(settings, {
      user: collector?.user ?? owner,
      cwd: collector?.cwd ?? '/',
      env: (collector && (await environmentOf(collector))) ?? settings.env,
      args: withoutIdleGate(collector?.args ?? ['--config', path]),
    });
  }

  /** Undefined if it gives none. */
  versionOf(binary: string): Promise<string | undefined> {
    return otelcol.version((args) => this.ask(binary, args)).catch(() => undefined);
  }

  async assertVersion(binary: string, offered: string): Promise<void> {
    const version = await otelcol
      .version((args) => this.ask(binary, args))
      .catch((error: unknown) => {
        const remedy = "Check that the package is for the host's OS and architecture.";
        throw new Error(`The new binary does not run. ${remedy}\n${messageOf(error)}`);
      });
    if (sameVersion(version, offered)) return;
    throw new Error(
      `The new binary reports ${version ? `version ${version}` : 'no version'}, not ${offered}. ` +
        'Publish the build that the URL names.',
    );
  }

  async assertValidates(binary: string): Promise<void> {
    const gates = await this.ask(binary, ['featuregate']).catch(() => undefined);
    const idleGate = gates?.stdout.includes(IDLE_GATE) ? [GATES_FLAG, IDLE_GATE] : [];
    const args = ['validate', ...this.circumstances.args, ...idleGate];
    await this.ask(binary, args).catch((error: unknown) => {
      const remedy = 'Change the config first, or choose a build that can run it.';
      throw new Error(`The new binary refuses the running config. ${remedy}\n${messageOf(error)}`);
    });
  }

  private async ask(binary: string, args: string[]): Promise<Output> {
    const { validateMs, storage } = this.settings;
    const { user, cwd, env } = this.circumstances;
    const identity = process.getuid?.() === 0 ? user : {};
    const limits = { timeout: validateMs, killSignal: 'SIGKILL' } as const;
    try {
      return await promisify(execFile)(binary, args, { ...identity, ...limits, cwd, env });
    } catch (error) {
      const words = describeFailure(error as ExecFileException, validateMs);
      throw new Error(lastWords(words, [storage, dirname(binary)]), { cause: error });
    }
  }
}

function describeFailure(failure: ExecFileException, timeoutMs: number): string {
  const { code, signal, killed, stdout = '', stderr = '' } = failure;
  if (typeof code === 'string') return `It could not be run (${code}).`;
  if (killed) return `It gave no answer within ${timeoutMs / 1000}s (--validate-timeout).`;
  return `${stdout}\n${stderr}`.trim() || `It ${describeExit(code ?? null, signal ?? null)}.`;
}

function withoutIdleGate(args: string[]): string[] {
  const at = args.indexOf(IDLE_GATE);
  if (args[at - 1] === GATES_FLAG) return args.toSpliced(at - 1, 2);
  return args.filter((arg) => arg !== `${GATES_FLAG}=${IDLE_GATE}`);
}
