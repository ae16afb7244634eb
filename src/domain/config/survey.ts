import { clip } from '../text.js';
import { quote, type ConfigCheck, type Finding, type Requirements } from './finding.js';
import { isPastLimit, type ConfigLimits } from './limits.js';
import { leadingMarker } from './opening.js';
import { Report, type Place } from './report.js';
import { readToml } from './toml.js';
import { hasVariable } from './variables.js';
import { entriesOf, isNull, type YamlNode } from './yaml/tree.js';

/** A key of the config with its value, or an item of a list. Its place is that of the key. */
export interface Setting extends Place {
  name: string;
  value: YamlNode;
}

const LONGEST_KEY_IN_PATH = 200;

/**
 * Gathers the notes and requirements of one file, for an agent whose own validator has the last
 * word: only a limit is an error. Anyone may read what it says, so no message quotes a value.
 */
export class Survey extends Report {
  private readonly body: string;
  private readonly components = new Set<string>();
  private cause: string | undefined;

  constructor(body: string) {
    super(body);
    this.body = body;
  }

  /** Whether nothing so far has been hidden from the survey. */
  get isComplete(): boolean {
    return this.cause === undefined;
  }

  require(kind: string, plugin: string): void {
    this.components.add(`${kind}/${plugin}`);
  }

  /** Records that the file may need more than can be seen. The problem continues "Line N …". */
  hide(offset: number, problem: string): void {
    this.cause ??= `Line ${this.locate(offset).line} ${problem}`;
  }

  /** Whether the text holds a variable, which then counts as hiding a plugin. */
  isHiddenBy(text: string, offset: number): boolean {
    if (hasVariable(text)) this.hideBehindVariable(offset);
    return hasVariable(text);
  }

  /** The top-level settings of what a reader gave; none if it could not read the file. */
  open(document: { root: YamlNode } | { error: Finding }): Setting[] {
    if ('root' in document) {
      return this.settingsIn({
        name: '',
        path: '',
        offset: document.root.start,
        value: document.root,
      });
    }
    (isPastLimit(document.error) ? this.errors : this.notes).push(document.error);
    this.cause = document.error.message;
    return [];
  }

  openToml(limits: ConfigLimits): Setting[] {
    const document = readToml(this.body, limits);
    this.noteLeadingMarker();
    if ('root' in document) document.variableLines.forEach((at) => this.hideBehindVariable(at));
    return this.open(document);
  }

  /** For formats other than YAML, whose readers pass over it while the agent does not. */
  noteLeadingMarker(): void {
    const offset = leadingMarker(this.body);
    if (offset === undefined) return;
    const message =
      'Only YAML may start with "---", and the agent stops at it here. Remove the line.';
    this.note('document_marker', { path: '', offset }, () => message);
  }

  settingsIn(parent: Setting): Setting[] {
    if (parent.value.kind !== 'map') return this.expected('a mapping of keys', parent);
    return entriesOf(parent.value).map(({ key, value }) => ({
      name: key.text,
      path: pathTo(parent, key.text),
      offset: key.start,
      value,
    }));
  }

  itemsIn(parent: Setting): Setting[] {
    if (parent.value.kind !== 'list') return this.expected('a list', parent);
    return parent.value.items.map((value, index) => ({
      name: parent.name,
      path: pathTo(parent, String(index)),
      offset: value.start,
      value,
    }));
  }

  /** Notes a file that holds nothing, comments aside. */
  noteIfEmpty(sections: Setting[]): void {
    if (sections.length > 0 || !this.isComplete) return;
    const message = 'The file is empty, comments aside. Add what the agent is to do.';
    this.note('empty_config', { path: '', offset: 0 }, () => message);
  }

  verdict(): ConfigCheck {
    const { cause, errors } = this;
    const components = [...this.components].sort();
    const requirements: Requirements =
      cause === undefined
        ? { state: 'derived', components }
        : { state: 'underivable', components, cause };
    return { errors, notes: this.notes.toSorted(byPosition), requirements };
  }

  private expected(shape: string, setting: Setting): [] {
    const { value, offset, path, name } = setting;
    if (isNull(value)) return [];
    if (value.kind === 'scalar' && this.isHiddenBy(value.text, offset)) return [];
    const subject = path === '' ? 'The file' : quote(name);
    this.note('wrong_shape', setting, () => `${subject} must hold ${shape}. Check its layout.`);
    this.hide(offset, `does not hold ${shape}, so its plugins cannot be seen.`);
    return [];
  }

  private hideBehindVariable(offset: number): void {
    this.hide(
      offset,
      "has a variable in place of a plugin, and only the agent's host can fill it.",
    );
  }
}

export function named(settings: Setting[], name: string): Setting | undefined {
  return settings.find((setting) => setting.name === name);
}

/** Undefined unless the setting is there, and is text or a number. */
export function textOf(setting: Setting | undefined): string | undefined {
  return setting?.value.kind === 'scalar' && setting.value.text !== ''
    ? setting.value.text
    : undefined;
}

function pathTo({ path }: Place, key: string): string {
  const step = clip(key, LONGEST_KEY_IN_PATH);
  return path === '' ? step : `${path}::${step}`;
}

function byPosition(a: Finding, b: Finding): number {
  return (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0);
}
