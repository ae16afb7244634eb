import { parse } from 'yaml';

export interface Part {
  id: string;
  /** As the config spells it, such as `otlp/backend`. */
  name: string;
  kind: 'receiver' | 'processor' | 'exporter' | 'connector';
  /** A processor belongs to one pipeline. The others are shared. */
  pipeline?: string;
  isDefined: boolean;
}

export interface Flow {
  from: string;
  to: string;
  pipeline: string;
}

export interface Pipelines {
  parts: Part[];
  flows: Flow[];
}

type Fields = Record<string, unknown>;

/** What flows where in these collector configs, merged in order. Undefined if one is not YAML. */
export function readPipelines(texts: string[]): Pipelines | undefined {
  const config = parseAll(texts);
  if (!config) return undefined;
  const parts = new Map<string, Part>();
  const flows: Flow[] = [];

  for (const [pipeline, lists] of Object.entries(at(at(config, 'service'), 'pipelines'))) {
    const listed = (kind: Part['kind']): Part[] =>
      namesIn(fieldsOf(lists)[`${kind}s`]).map((name) => partOf(config, kind, name, pipeline));
    const processors = listed('processor').map((part) => [part]);
    const stages = [listed('receiver'), ...processors, listed('exporter')];
    for (const [index, stage] of stages.entries()) {
      for (const part of stage) {
        parts.set(part.id, part);
        for (const { id } of stages[index - 1] ?? [])
          flows.push({ from: id, to: part.id, pipeline });
      }
    }
  }
  return { parts: [...parts.values()], flows };
}

function partOf(config: Fields, listedAs: Part['kind'], name: string, pipeline: string): Part {
  const isConnector = listedAs !== 'processor' && Object.hasOwn(at(config, 'connectors'), name);
  const kind = isConnector ? 'connector' : listedAs;
  const own = kind === 'processor' ? pipeline : undefined;
  const isDefined = Object.hasOwn(at(config, `${kind}s`), name) || name.includes('${');
  return { id: JSON.stringify([kind, name, own]), name, kind, pipeline: own, isDefined };
}

function parseAll(texts: string[]): Fields | undefined {
  try {
    const options = { merge: true, logLevel: 'error' } as const;
    return texts.map((text) => fieldsOf(parse(text, options))).reduce(merge, {});
  } catch {
    return undefined;
  }
}

/** As the collector merges: maps join, and a later list replaces an earlier one. */
function merge(earlier: Fields, later: Fields): Fields {
  const entries = Object.entries(later).map(([key, value]): [string, unknown] => {
    const both = isFields(value) && isFields(earlier[key]);
    return [key, both ? merge(at(earlier, key), value) : value];
  });
  return { ...earlier, ...Object.fromEntries(entries) };
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

function at(fields: Fields, key: string): Fields {
  return fieldsOf(fields[key]);
}

function namesIn(list: unknown): string[] {
  return [...new Set([list].flat().filter((name) => typeof name === 'string'))];
}
