import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import type { StateDirectory } from '../state.js';
import { within } from '../../system/within.js';
import { signalGroup } from './group.js';
import { describeExit, lastWords, tellsCause } from './last-words.js';
import { recordProcess } from './orphan.js';
import { passTo } from './pass-output.js';
import { spawnHeld, type HeldProcess, type Launch } from './spawn.js';

const KEPT_LINES = 200;
const LONGEST_LINE = 4096;
const LAST_OUTPUT_MS = 2000;
const INFO_LINE = /\binfo\b/i;

type Stream = 'stdout' | 'stderr';

/** One life of the agent. Its output passes through to ours. */
export class AgentProcess {
  readonly startedAt = Date.now();
  /** Settles once its output is read, with how it ended: "exited with code 1". */
  readonly ended: Promise<string>;
  /** Hears each line of its output. */
  onLine: ((line: string) => void) | undefined;
  /** At a quieter level, it is no use to wait for its good news. */
  logsInfo = false;
  private recent: Record<Stream, string[]> = { stdout: [], stderr: [] };
  private readonly silent: Promise<unknown>;
  private isStopping = false;

  private constructor(
    private readonly held: HeldProcess,
    readonly launch: Launch,
  ) {
    this.silent = Promise.all([
      this.follow('stdout', held.stdout, process.stdout),
      this.follow('stderr', held.stderr, process.stderr),
    ]);
    this.ended = this.awaitEnd();
  }

  static async start(launch: Launch, state: StateDirectory): Promise<AgentProcess> {
    const held = await spawnHeld(launch);
    const started = new AgentProcess(held, launch);
    try {
      await recordProcess(state, held.pid);
    } catch (error) {
      await started.stop(0);
      throw error;
    }
    held.release();
    return started;
  }

  get isAlive(): boolean {
    const { exitCode, signalCode } = this.held.child;
    return exitCode === null && signalCode === null;
  }

  get endedBy(): NodeJS.Signals | null {
    return this.held.child.signalCode;
  }

  signal(name: NodeJS.Signals): void {
    this.held.child.kill(name);
  }

  /** What it said since it started, or since `forgetOutput`. */
  lastWords(): string {
    const { stdout, stderr } = this.recent;
    // Standard output can hold the telemetry itself, but some agents give their cause only there.
    const lines = [stderr, stdout].find(tellsCause) ?? (stderr.length > 0 ? stderr : stdout);
    return lastWords(lines.join('\n'), [this.launch.cwd]);
  }

  forgetOutput(): void {
    this.recent = { stdout: [], stderr: [] };
  }

  async stop(patienceMs: number): Promise<void> {
    if (this.isAlive) {
      this.isStopping = true;
      signalGroup(this.held.pid, 'SIGTERM');
      // A wrapper script ends at once, while the agent behind it still drains its queues.
      await within(patienceMs, Promise.all([this.ended, this.silent]));
      signalGroup(this.held.pid, 'SIGKILL');
      await within(LAST_OUTPUT_MS, this.silent);
    }
    await this.ended;
    // A daemon that it has left behind must not keep the supervisor from exiting.
    this.held.stdout.destroy();
    this.held.stderr.destroy();
  }

  private async awaitEnd(): Promise<string> {
    const { child, pid } = this.held;
    if (this.isAlive) await once(child, 'exit');
    if (!this.isStopping) signalGroup(pid, 'SIGKILL');
    await within(LAST_OUTPUT_MS, this.silent);
    return describeExit(child.exitCode, child.signalCode);
  }

  private follow(stream: Stream, source: Readable, sink: Writable): Promise<void> {
    const decoder = new StringDecoder();
    const pass = passTo(sink);
    let unfinished = '';
    source.on('data', (chunk: Buffer) => {
      pass(chunk);
      const lines = (unfinished + decoder.write(chunk)).split('\n');
      unfinished = lines.pop()!.slice(0, LONGEST_LINE);
      for (const line of lines) this.hear(stream, line);
    });
    source.on('error', () => source.destroy());
    return new Promise((resolve) => {
      source.once('close', () => {
        if (unfinished !== '') this.hear(stream, unfinished);
        resolve();
      });
    });
  }

  private hear(stream: Stream, whole: string): void {
    const line = whole.slice(0, LONGEST_LINE);
    if (this.recent[stream].push(line) > KEPT_LINES) this.recent[stream].shift();
    const plain = stripVTControlCharacters(line);
    this.logsInfo ||= INFO_LINE.test(plain);
    this.onLine?.(plain);
  }
}
