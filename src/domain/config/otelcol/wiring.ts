import { quote } from '../finding.js';
import { KINDS, admitsConnectors, textsOf, wiringOf } from './outline.js';
import type { Group, Kind, Mention, Outline, Pipeline } from './outline.js';
import { suggest, type Report } from '../report.js';

type IdsByKind = Record<Kind, Set<string>>;

/** The rules for a config that stands alone. Each keeps quiet about what it cannot see in full. */
export function checkWiring(outline: Outline, report: Report, otherwise: string): void {
  checkEssentials(outline, report, otherwise);
  for (const pipeline of outline.pipelines.ids) checkPipeline(pipeline, report);
  checkWiredAreDefined(outline, report);
  noteUnused(outline, report);
}

function checkEssentials({ defined, pipelines }: Outline, report: Report, otherwise: string): void {
  const essentials = {
    receiver: defined.receiver,
    exporter: defined.exporter,
    pipeline: pipelines,
  };
  for (const [noun, group] of Object.entries(essentials)) {
    if (!isEmpty(group)) continue;
    const message =
      `The config defines no ${noun}, and the collector needs one. Add it under ` +
      `"${group.path}", or ${otherwise}.`;
    report.error(`no_${noun}s`, group, () => message);
  }
}

function checkPipeline(pipeline: Pipeline, report: Report): void {
  const subject = `Pipeline ${quote(pipeline.text)}`;
  for (const kind of ['receiver', 'exporter'] as const) {
    if (!isEmpty(pipeline.lists[kind])) continue;
    const message = `${subject} has no ${kind}. List one under "${kind}s", or remove the pipeline.`;
    report.error('incomplete_pipeline', pipeline.lists[kind], () => message);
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

function checkWiredAreDefined(outline: Outline, report: Report): void {
  const defined = idsByKind((kind) => textsOf(outline.defined[kind]));
  for (const [kind, list] of wiringOf(outline)) {
    const sections: Kind[] = admitsConnectors(kind) ? [kind, 'connector'] : [kind];
    if (sections.some((section) => !outline.defined[section].complete)) continue;
    for (const id of list.ids) {
      if (sections.some((section) => defined[section].has(id.text))) continue;
      report.error('undefined_component', id, () => {
        const remedy = remedyForUndefined(id, sections, defined);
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
