import { agentTypeSchema, DEFAULT_AGENT_TYPE } from '../agent/types.js';
import { checkBundle, checkSavedConfig, type BundleDraft, type Draft } from '../config/check.js';
import { deliveryKey } from '../config/delivery-key.js';
import { textToSave, typeByContent, typeByExtension } from '../config/dialects.js';
import { quote, type ConfigCheck, type Finding, type Requirements } from '../config/finding.js';
import type { ConfigLimits } from '../config/limits.js';
import { digestOf } from '../hash.js';
import { hashFiles } from '../offer/content.js';
import { fieldsOf, type Document } from './documents.js';
import { LEAVES_REPOSITORY, resolveReference, type Place, type RepositoryFile } from './files.js';
import type { Findings } from './findings.js';
import type { DeclaredConfig } from './model.js';
import { filesNamedBy, type NamedFile } from './survey.js';

export interface CheckedFile {
  agentType: string;
  requirements: Requirements;
}

/** The files that fleets refer to. Each text is checked once, however many fleets share it. */
export class Shelf {
  /** By the digest of what was checked. */
  readonly checks = new Map<string, ConfigCheck>();
  readonly checked = new Map<string, CheckedFile>();
  private readonly files: Map<string, RepositoryFile>;

  constructor(
    files: RepositoryFile[],
    private readonly limits: ConfigLimits,
    private readonly findings: Findings,
  ) {
    this.files = new Map(files.map((file) => [file.path, file]));
  }

  /** Those of the document's configs that have no errors. */
  configsOf(document: Document): DeclaredConfig[] {
    return filesNamedBy(document).flatMap((named) => this.load(named, document) ?? []);
  }

  /** Findings name the entry's own file, or the bundle's place if they are about no entry. */
  checkBundle(draft: BundleDraft, paths: Map<string, string>, place: Place): void {
    const { errors, notes } = this.once(draft, () => checkBundle(draft, this.limits));
    const placed = (finding: Finding): Finding => {
      const file = paths.get(finding.file ?? '');
      return file === undefined ? { ...finding, ...place } : { ...finding, file };
    };
    for (const error of errors) this.findings.error(placed(error));
    for (const note of notes) this.findings.warn(placed(note));
  }

  private load(named: NamedFile, document: Document): DeclaredConfig | undefined {
    const source = this.find(named, document.placeOf(['spec', 'configs', named.config, 'file']));
    if (!source) return undefined;
    const { path: file } = source;
    const agentType = typeOf(named, source, document);
    const fragment = named.fields.fragment === true;
    const body = textToSave(agentType, source.body);
    const draft: Draft = { body, agentType, fragment };
    const check = this.once(draft, () => checkSavedConfig(draft, this.limits));

    this.checked.set(file, { agentType, requirements: check.requirements });
    for (const error of check.errors) this.findings.error({ ...error, file });
    for (const note of check.notes) this.findings.warn({ ...note, file });
    if (check.errors.length > 0) return undefined;
    const hash = hashFiles([{ key: deliveryKey(agentType, source.body), body }]);
    return { name: named.config, file, agentType, fragment, body, hash };
  }

  private find({ file: reference }: NamedFile, place: Place): RepositoryFile | undefined {
    const path = resolveReference(place.file, reference);
    const found = path === undefined ? undefined : this.files.get(path);
    if (found && !found.problem) return found;

    const problem = found?.problem ?? (path === undefined ? LEAVES_REPOSITORY : notFound(path));
    if (problem.line !== undefined) this.findings.error({ ...problem, file: path });
    else {
      const message = `${quote(reference)} cannot be used. ${problem.message}`;
      this.findings.error({ code: problem.code, message, ...place });
    }
    return undefined;
  }

  private once(draft: Draft | BundleDraft, check: () => ConfigCheck): ConfigCheck {
    const key = digestOf(draft);
    const result = this.checks.get(key) ?? check();
    this.checks.set(key, result);
    return result;
  }
}

function notFound(path: string): Finding {
  const remedy = "Paths count from the fleet file's folder, use / and are case-sensitive.";
  return { code: 'file_not_found', message: `There is no file ${quote(path)}. ${remedy}` };
}

function typeOf(
  { config, fields }: NamedFile,
  source: RepositoryFile,
  { value }: Document,
): string {
  const defaults = fieldsOf(fieldsOf(fieldsOf(value).spec).defaults);
  return (
    agentTypeSchema.safeParse(fields.agentType).data ??
    typeByContent(source.body) ??
    agentTypeSchema.options.find((type) => defaults[type] === config) ??
    typeByExtension(source.path) ??
    DEFAULT_AGENT_TYPE
  );
}
