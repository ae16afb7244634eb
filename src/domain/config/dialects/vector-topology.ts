import { quote } from '../finding.js';
import { suggest } from '../report.js';
import { textOf, type Setting, type Survey } from '../survey.js';
import { hasVariable } from '../variables.js';

export interface Component {
  kind: 'source' | 'transform' | 'sink' | 'table';
  id: Setting;
  /** That of the file which defines it. */
  survey: Survey;
  inputs?: Setting;
  /** The named outputs of a `route` transform. */
  branches?: string[];
}

export interface VectorFile {
  survey: Survey;
  components: Component[];
  hasTests: boolean;
}

interface Input extends Setting {
  consumer: Component;
}

interface Producer extends Component {
  /** What may follow its id and a dot, where that is known. */
  outputs?: Set<string>;
}

/** Checks how components are joined, over all files. `isWhole` is false if the host has more. */
export function checkTopology(files: VectorFile[], isWhole: boolean): void {
  const components = files.flatMap((file) => file.components);
  const seesAll =
    isWhole &&
    files.every(({ survey }) => survey.isComplete) &&
    !components.some(({ id }) => hasVariable(id.name));
  checkIds(components);
  // Unit tests feed transforms directly, so a config that only `vector test` runs joins nothing.
  const hasSource = components.some(({ kind }) => kind === 'source');
  if (!hasSource && files.some(({ hasTests }) => hasTests)) return;
  const inputs = components.flatMap(inputsOf);
  if (!seesAll) return;

  const producers = new Map<string, Producer>();
  for (const component of components) {
    if (component.kind === 'source' || component.kind === 'transform') {
      producers.set(component.id.name, { ...component, outputs: outputsOf(component) });
    }
  }
  const literal = inputs.filter(({ name }) => !isPattern(name));
  for (const input of literal) checkInput(input, producers);
  if (literal.length === inputs.length) noteUnused(producers, inputs);
  if (files[0]) noteMissingEnds(files[0].survey, components);
}

function checkIds(components: Component[]): void {
  const seen = new Set<string>();
  for (const { id, kind, survey } of components) {
    if (kind === 'table' || hasVariable(id.name)) continue;
    if (seen.has(id.name)) {
      survey.note(
        'duplicate_id',
        id,
        () => `Two components are named ${quote(id.name)}. Rename one.`,
      );
    }
    if (id.name.includes('.')) {
      survey.note(
        'invalid_id',
        id,
        () => `The id ${quote(id.name)} may not hold a ".". Rename it.`,
      );
    }
    seen.add(id.name);
  }
}

function inputsOf(consumer: Component): Input[] {
  const { kind, id, survey, inputs } = consumer;
  if (kind === 'source' || id.value.kind !== 'map') return [];
  const text = textOf(inputs);
  if (inputs && text !== undefined && hasVariable(text))
    return [{ ...inputs, name: text, consumer }];
  const items = inputs?.value.kind === 'list' ? survey.itemsIn(inputs) : [];
  if (items.length === 0 && kind !== 'table') {
    const remedy = 'Give "inputs" a list of sources or transforms.';
    survey.note(
      'missing_inputs',
      id,
      () => `The ${kind} ${quote(id.name)} has no inputs. ${remedy}`,
    );
  }
  return items.map((item) => ({ ...item, name: textOf(item) ?? '', consumer }));
}

function outputsOf({ branches }: Component): Set<string> | undefined {
  if (!branches || branches.some(hasVariable)) return undefined;
  return new Set([...branches, '_unmatched']);
}

function checkInput(input: Input, producers: Map<string, Producer>): void {
  const { survey } = input.consumer;
  const id = producerId(input);
  const producer = producers.get(id);
  if (!producer) {
    if (producers.has(input.name)) return;
    return survey.note('undefined_input', input, () => {
      const remedy = suggest(id, producers.keys(), 'Define it, or remove it from "inputs".');
      return `No source or transform is named ${quote(id)}. ${remedy}`;
    });
  }
  const { outputs } = producer;
  const output = input.name.slice(id.length + 1);
  if (!outputs || outputs.has(output)) return;
  survey.note('undefined_input', input, () => {
    const remedy = suggest(output, outputs, 'Name one of its routes after a ".".');
    return `The route ${quote(id)} has no output ${quote(input.name)}. ${remedy}`;
  });
}

function noteUnused(producers: Map<string, Producer>, inputs: Input[]): void {
  const used = new Set(inputs.flatMap((input) => [input.name, producerId(input)]));
  for (const { kind, id, survey } of producers.values()) {
    if (used.has(id.name)) continue;
    const remedy = 'Add it to some "inputs", or remove it.';
    survey.note(
      'unused_component',
      id,
      () => `Nothing reads the ${kind} ${quote(id.name)}. ${remedy}`,
    );
  }
}

function noteMissingEnds(survey: Survey, components: Component[]): void {
  for (const end of ['source', 'sink']) {
    if (components.some(({ kind }) => kind === end)) continue;
    const message = `Vector needs at least one ${end}. Add one under "${end}s".`;
    survey.note(`no_${end}s`, { path: '', offset: 0 }, () => message);
  }
}

/** An input may name one output of a component, as in `route.errors`. */
function producerId({ name }: Input): string {
  return name.split('.', 1)[0] ?? '';
}

function isPattern(input: string): boolean {
  return /[*?[]/.test(input) || hasVariable(input);
}
