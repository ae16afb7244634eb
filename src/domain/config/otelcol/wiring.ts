import { quote } from '../finding.js';
import type { Erasures } from './erasures.js';
import { KINDS, admitsConnectors, textsOf, wiringOf } from './outline.js';
import type { Group, Kind, Mention, Outline, Pipeline } from './outline.js';
import { suggest, type Report } from '../report.js';

type IdsByKind = Record<Kind, Set<string>>;

export interface Remedies {
  /** For a missing section, for those who did not mean the config to be whole. */
  otherwise: string;
  /** In a bundle, where one entry can erase what another has. */
  erasures?: Erasures;
}

/** The rules for a config that stands alone. Each keeps quiet about what it cannot see in full. */
export function checkWiring(outline: Outline, report: Report, remedies: Remedies): void {
  checkEssentials(outline, report, remedies);
  for (const pipeline of outline.pipelines.ids) checkPipeline(pipeline, report, remedies);
  checkWiredAreDefined(outline, report, remedies);
  noteUnused(outline, report);
}

function checkEssentials(
  { defined, pipelines }: Outline,
  report: Report,
  { otherwise, erasures }: Remedies,
): void {
  const essentials = {
    receiver: defined.receiver,
    exporter: defined.exporter,
    pipeline: pipelines,
  };
  for (const [noun, group] of Object.entries(essentials)) {
    if (!isEmpty(group)) continue;
    report.error(`no_${noun}s`, group, () => {
      const remedy =
        erasures?.explain(group.path) ?? `Add it under "${group.path}", or ${otherwise}.`;
      return `The config defines no ${noun}, and the collector needs one. ${remedy}`;
    });
  }
}

function checkPipeline(pipeline: Pipeline, report: Report, { erasures }: Remedies): void {
  const subject = `Pipeline ${quote(pipeline.text)}`;
  for (const kind of ['receiver', 'exporter'] as const) {
    const list = pipeline.lists[kind];
    if (!isEmpty(list)) continue;
    report.error('incomplete_pipeline', list, () => {
      const remedy =
        erasures?.explain(list.path) ?? `List one under "${kind}s", or remove the pipeline.`;
      return `${subject} has no ${kind}. ${remedy}`;
    });
  }
  const seen = new Set<string>();
  for (const processor of pipeline.lists.processor.ids) {
    if (seen.has(processor.text)) {
      report.error('repeated_processor', processor, () => {
        const remedy = 'To run it twice, define it again under another name.';
        return `${subject} lists processor ${quote(processor.text)} more than once. ${remedy}`;
      });
    }
    seen.add(processor.text);
  }
  if (pipeline.type === 'profiles') {
    const message = `${subject} runs only with the feature gate service.profilesSupport.`;
    report.note('feature_gate', pipeline, () => message);
  }
}

function checkWiredAreDefined(outline: Outline, report: Report, { erasures }: Remedies): void {
  const defined = idsByKind((kind) => textsOf(outline.defined[kind]));
  for (const [kind, list] of wiringOf(outline)) {
    const sections: Kind[] = admitsConnectors(kind) ? [kind, 'connector'] : [kind];
    if (sections.some((section) => !outline.defined[section].complete)) continue;
    for (const id of list.ids) {
      if (sections.some((section) => defined[section].has(id.text))) continue;
      report.error('undefined_component', id, () => {
        const [erased] = sections.flatMap((each) => erasures?.explain(`${each}s`, id.text) ?? []);
        const remedy = erased ?? remedyForUndefined(id, sections, defined);
        return `${quote(id.path)} names ${kind} ${quote(id.text)}, which is not defined. ${remedy}`;
      });
    }
  }
}

function remedyForUndefined(id: Mention, sections: Kind[], defined: IdsByKind): string {
  const candidates = sections.flatMap((section) => [...defined[section]]);
  const elsewhere = KINDS.find((kind) => defined[kind].has(id.text));
  const hint = elsewhere ? `; the one under "${elsewhere}s" does not count here` : '';
  return suggest(id.text, candidates, `Define it under "${sections[0]}s" or remove it${hint}.`);
}

function noteUnused(outline: Outline, report: Report): void {
  const used = idsByKind(() => new Set());
  const uncertain = new Set<Kind>(outline.pipelines.complete ? [] : KINDS);
  uncertain.delete('extension');
  for (const [kind, list] of wiringOf(outline)) {
    for (const section of admitsConnectors(kind) ? [kind, 'connector' as const] : [kind]) {
      if (!list.complete) uncertain.add(section);
      for (const { text } of list.ids) used[section].add(text);
    }
  }
  for (const kind of KINDS.filter((each) => !uncertain.has(each))) {
    for (const id of outline.defined[kind].ids.filter(({ text }) => !used[kind].has(text))) {
      const message =
        `The ${kind} ${quote(id.text)} is defined but unused. ` +
        'The build must still contain it, so wire it in or remove it.';
      report.note('unused_component', id, () => message);
    }
  }
}

function isEmpty(group: Group): boolean {
  return group.complete && group.ids.length === 0;
}

function idsByKind(idsOf: (kind: Kind) => Set<string>): IdsByKind {
  return Object.fromEntries(KINDS.map((kind) => [kind, idsOf(kind)])) as IdsByKind;
}
