import { Piscina } from 'piscina';
import type { BundleDraft, Draft } from '../domain/config/check.js';
import type { FileDiff } from '../domain/config/diff.js';
import type { ConfigCheck } from '../domain/config/finding.js';
import type { ConfigLimits } from '../domain/config/limits.js';
import type { ComponentPlace } from '../domain/config/otelcol/places.js';
import { DomainError } from '../domain/errors.js';
import type { RepositoryFile, RepositoryFiles } from '../domain/gitops/files.js';
import type { Repository } from '../domain/gitops/repository.js';
import type { Survey } from '../domain/gitops/survey.js';
import type { ConfigFile } from '../domain/offer/content.js';
import type { BundleFile } from '../domain/operator/bundle/files.js';
import type { FileSet, RedactedFile } from './redaction.js';
import type * as tasks from './tasks.js';

type Tasks = typeof tasks;

const TASKS = new URL('./tasks.js', import.meta.url).href;
const REDACTION = { filename: new URL('./redaction.js', import.meta.url).href, name: 'redact' };

/** All that saving and delivering a config need of an inspector. */
export type Checker = Pick<Inspector, 'limits' | 'check' | 'checkBundle'>;

/** Checks, merges, redacts and compares configs off the event loop. */
export class Inspector {
  private readonly pool: Piscina;

  constructor(
    readonly limits: ConfigLimits,
    maxThreads = 1,
  ) {
    this.pool = new Piscina({
      minThreads: 0,
      maxThreads,
      idleTimeout: 60_000,
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
  }

  check(draft: Draft): Promise<ConfigCheck> {
    return this.run('check', { draft, limits: this.limits });
  }

  checkBundle(draft: BundleDraft): Promise<ConfigCheck> {
    return this.run('checkTogether', { draft, limits: this.limits });
  }

  /** Collector files as one text. */
  merge(files: ConfigFile[]): Promise<string> {
    return this.run('merge', { files, limits: this.limits });
  }

  /** The lines of collector files that name each component. */
  place(files: ConfigFile[]): Promise<ComponentPlace[]> {
    return this.run('place', { files, limits: { ...this.limits, maxBytes: Infinity } });
  }

  /** A collector's effective config, less what its supervisor and Tidegate added. */
  withoutAdditions(body: string): Promise<string> {
    return this.run('strip', { body, limits: this.limits });
  }

  redact(sets: FileSet[]): Promise<RedactedFile[][]> {
    return this.pool.run({ sets, limits: this.limits }, REDACTION) as Promise<RedactedFile[][]>;
  }

  diff(from: ConfigFile[], to: ConfigFile[]): Promise<FileDiff[]> {
    return this.run('diff', { from, to });
  }

  survey(files: RepositoryFile[]): Promise<Survey> {
    return this.run('survey', { files, limits: this.limits });
  }

  readRepository(files: RepositoryFiles): Promise<Repository> {
    return this.run('repository', { files, limits: this.limits });
  }

  async readOperatorBundle(files: BundleFile[]): Promise<tasks.BundleReading> {
    const reading = await this.run('operatorBundle', files);
    if ('refusal' in reading) throw new DomainError(reading.refusal);
    return reading;
  }

  close(): Promise<void> {
    return this.pool.destroy();
  }

  private run<Name extends keyof Tasks>(
    name: Name,
    task: Parameters<Tasks[Name]>[0],
  ): Promise<ReturnType<Tasks[Name]>> {
    return this.pool.run(task, { filename: TASKS, name }) as Promise<ReturnType<Tasks[Name]>>;
  }
}
