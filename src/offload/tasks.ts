import { checkBundle, checkSavedConfig } from '../domain/config/check.js';
import type { BundleDraft, Draft } from '../domain/config/check.js';
import { diffFiles, type FileDiff } from '../domain/config/diff.js';
import type { ConfigCheck } from '../domain/config/finding.js';
import type { ConfigLimits } from '../domain/config/limits.js';
import { withoutAdditions } from '../domain/config/otelcol/additions.js';
import { mergeCollectorFiles } from '../domain/config/otelcol/merged-text.js';
import { placeComponents, type ComponentPlace } from '../domain/config/otelcol/places.js';
import { DomainError, type Refusal } from '../domain/errors.js';
import type { RepositoryFile, RepositoryFiles } from '../domain/gitops/files.js';
import { readRepository, type Repository } from '../domain/gitops/repository.js';
import { surveyFiles, type Survey } from '../domain/gitops/survey.js';
import type { ConfigFile } from '../domain/offer/content.js';
import { readBundle, summarize } from '../domain/operator/bundle/bundle.js';
import type { Fields } from '../domain/operator/bundle/fields.js';
import type { BundleFile } from '../domain/operator/bundle/files.js';
import type { BundleSummary } from '../domain/operator/model.js';

// These run on a worker thread: parsing a large config would stall every session of a gateway.

export function check({ draft, limits }: { draft: Draft; limits: ConfigLimits }): ConfigCheck {
  return checkSavedConfig(draft, limits);
}

export function checkTogether(task: { draft: BundleDraft; limits: ConfigLimits }): ConfigCheck {
  return checkBundle(task.draft, task.limits);
}

export function merge({ files, limits }: { files: ConfigFile[]; limits: ConfigLimits }): string {
  return mergeCollectorFiles(files, limits);
}

export function place(task: { files: ConfigFile[]; limits: ConfigLimits }): ComponentPlace[] {
  return placeComponents(task.files, task.limits);
}

export function strip({ body, limits }: { body: string; limits: ConfigLimits }): string {
  return withoutAdditions(body, limits);
}

export function diff({ from, to }: { from: ConfigFile[]; to: ConfigFile[] }): FileDiff[] {
  return diffFiles(from, to);
}

export function survey(task: { files: RepositoryFile[]; limits: ConfigLimits }): Survey {
  return surveyFiles(task.files, task.limits);
}

export function repository(task: { files: RepositoryFiles; limits: ConfigLimits }): Repository {
  return readRepository(task.files, task.limits);
}

export interface BundleReading {
  summary: BundleSummary;
  fields: Fields;
}

export function operatorBundle(files: BundleFile[]): BundleReading | { refusal: Refusal } {
  try {
    const bundle = readBundle(files);
    return { summary: summarize(bundle), fields: bundle.fields };
  } catch (error) {
    if (!(error instanceof DomainError)) throw error;
    // A thrown error would lose its class on the way from this thread.
    const { kind, code, problem, message, errors } = error;
    return {
      refusal: { kind, code, message: problem, remedy: message.slice(problem.length + 1), errors },
    };
  }
}
