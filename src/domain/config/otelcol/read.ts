import { quote } from '../finding.js';
import { isNull, type YamlMap, type YamlNode } from '../yaml/tree.js';
import { fieldsOf, isReference, type Field } from './fields.js';
import { parseId } from './id.js';
import { KINDS, type Group, type Mention, type Outline, type Pipeline } from './outline.js';
import { suggest, type Place, type Report } from '../report.js';

const TOP_LEVEL_KEYS = [...KINDS.map((kind) => `${kind}s`), 'service'];
const SERVICE_KEYS = ['extensions', 'pipelines', 'telemetry'];
const TELEMETRY_KEYS = ['logs', 'metrics', 'traces', 'resource'];
const PIPELINE_KEYS = ['receivers', 'processors', 'exporters'];
const SIGNALS = ['traces', 'metrics', 'logs', 'profiles'];

/** A field that may be absent. Without a value, `concealed` says that a parent may hide one. */
interface Slot extends Place {
  value?: YamlNode;
  concealed?: boolean;
}

/** Reads the outline of a config, and reports whatever has the wrong shape or name. */
export class OutlineReader {
  private readonly report: Report;
  private readonly hidden: Place[] = [];

  constructor(report: Report) {
    this.report = report;
  }

  read(root: YamlMap): Outline {
    const top = this.struct({ path: '', offset: root.start, value: root }, TOP_LEVEL_KEYS);
    const service = this.struct(top('service'), SERVICE_KEYS);
    const telemetry = service('telemetry');
    // Telemetry names no components, so a reference there hides nothing that a build needs.
    if (telemetry.value && !isReference(telemetry.value)) this.struct(telemetry, TELEMETRY_KEYS);
    return {
      defined: {
        receiver: this.definitions(top('receivers')),
        processor: this.definitions(top('processors')),
        exporter: this.definitions(top('exporters')),
        connector: this.definitions(top('connectors')),
        extension: this.definitions(top('extensions')),
      },
      enabledExtensions: this.list(service('extensions')),
      pipelines: this.pipelines(service('pipelines')),
      hidden: this.hidden,
    };
  }

  private definitions(slot: Slot): Group {
    return this.keyedById(slot, (id, { value }) => {
      if (value.kind !== 'map' && !isNull(value) && !isReference(value)) {
        this.wrongShape(id, 'a mapping of settings, or left empty');
      }
      return id;
    });
  }

  private pipelines(slot: Slot): Group<Pipeline> {
    return this.keyedById(slot, (id, field) => {
      if (!SIGNALS.includes(id.type)) {
        this.report.error('unknown_signal', id, () => {
          const remedy = suggest(id.type, SIGNALS, `Name it like "traces/${id.type}".`);
          return `Pipeline ${quote(id.text)} does not start with a signal. ${remedy}`;
        });
      }
      const pipeline = this.struct(field, PIPELINE_KEYS);
      const lists = {
        receiver: this.list(pipeline('receivers')),
        processor: this.list(pipeline('processors')),
        exporter: this.list(pipeline('exporters')),
      };
      return { ...id, lists };
    });
  }

  private keyedById<Member>(
    slot: Slot,
    read: (id: Mention, field: Field) => Member,
  ): Group<Member> {
    const fields = this.fields(slot);
    const members = new Map<string, Member>();
    let complete = fields !== undefined;
    for (const field of fields ?? []) {
      const id = this.id(field.name, field);
      if (!id) {
        complete = false;
      } else if (members.has(id.text)) {
        const problem = `${quote(field.name)} repeats the id ${quote(id.text)}`;
        const message = `${problem}, since spaces around "/" do not count. Rename one of them.`;
        this.report.error('duplicate_id', id, () => message);
      } else {
        members.set(id.text, read(id, field));
      }
    }
    return { path: slot.path, offset: slot.offset, ids: [...members.values()], complete };
  }

  private list(slot: Slot): Group {
    const { path, offset, value } = slot;
    if (!value || isNull(value)) return { path, offset, ids: [], complete: !slot.concealed };
    if (value.kind !== 'list') {
      this.notReadable(slot, value, 'a list of ids, such as [first, second]');
      return { path, offset, ids: [], complete: false };
    }
    const ids: Mention[] = [];
    for (const item of value.items) {
      const place = { path, offset: item.start };
      if (item.kind !== 'scalar' || isNull(item) || isReference(item)) {
        this.notReadable(place, item, 'a list of ids only, with no settings and no empty items');
        continue;
      }
      const id = this.id(item.text, place);
      if (id) ids.push(id);
    }
    return { path, offset, ids, complete: ids.length === value.items.length };
  }

  /** Reads a mapping with fixed keys, and gives a way to look each of them up. */
  private struct(slot: Slot, keys: string[]): (key: string) => Slot {
    const fields = this.fields(slot);
    for (const field of fields?.filter(({ name }) => !keys.includes(name)) ?? []) {
      this.report.error('unknown_key', field, () => {
        const where = slot.path === '' ? 'at the top level' : `in ${quote(slot.path)}`;
        const remedy = suggest(field.name, keys, `Use only ${keys.join(', ')}.`);
        return `The collector knows no key ${quote(field.name)} ${where}. ${remedy}`;
      });
    }
    return (key) => {
      const path = slot.path === '' ? key : `${slot.path}::${key}`;
      const absent = { path, offset: slot.offset, concealed: fields === undefined };
      return fields?.find(({ name }) => name === key) ?? absent;
    };
  }

  /** Undefined when the keys cannot be known. */
  private fields(slot: Slot): Field[] | undefined {
    const { value } = slot;
    if (!value || isNull(value)) return slot.concealed ? undefined : [];
    if (value.kind === 'map') return fieldsOf(value, slot.path);
    this.notReadable(slot, value, 'a mapping, with a colon after each key');
    return undefined;
  }

  private id(written: string, { path, offset }: Place): Mention | undefined {
    const id = parseId(written);
    if (!('problem' in id)) return { type: id.type, text: id.text, path, offset };
    this.report.error('invalid_id', { path, offset }, () => {
      const remedy = written.includes('${') ? 'References work in values only.' : id.problem;
      return `${quote(written)} is not a valid id. ${remedy}`;
    });
    return undefined;
  }

  private notReadable(place: Place, value: YamlNode, expected: string): void {
    if (isReference(value)) this.hidden.push(place);
    else this.wrongShape(place, expected);
  }

  private wrongShape(place: Place, expected: string): void {
    this.report.error('wrong_shape', place, () => `${quote(place.path)} must be ${expected}.`);
  }
}
