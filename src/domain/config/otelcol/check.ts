import { unreadable, type ConfigCheck, type Finding } from '../finding.js';
import type { ConfigLimits } from '../limits.js';
import { readYaml } from '../yaml.js';
import { isNull, type YamlNode } from '../yaml/tree.js';
import { checkConnectors } from './connectors.js';
import { OutlineReader } from './read.js';
import { Report } from '../report.js';
import { deriveRequirements } from './requirements.js';
import { checkWiring } from './wiring.js';

/** Checks what holds for every collector build. A component's own settings are the build's. */
export function checkCollectorConfig(
  { body, fragment }: { body: string; fragment?: boolean },
  limits: ConfigLimits,
): ConfigCheck {
  const document = readYaml(body, limits);
  if ('error' in document) return unreadable(document.error);
  const report = new Report(body);
  if (document.root.kind !== 'map') return unreadable(notAMapping(document.root, report));

  const outline = new OutlineReader(report).read(document.root);
  if (!fragment) {
    checkWiring(outline, report);
    checkConnectors(outline, report);
  }
  return {
    errors: report.errors.sort(byPosition),
    notes: report.notes.sort(byPosition),
    requirements: deriveRequirements(outline, report.locate),
  };
}

function notAMapping(root: YamlNode, report: Report): Finding {
  const remedy =
    'A collector config has sections such as "receivers:", "exporters:" and "service:".';
  if (isNull(root)) {
    const message = `The file is empty from line 1 on, comments aside. ${remedy}`;
    return { code: 'empty_config', message, line: 1, column: 1 };
  }
  const message = `The file holds ${root.kind === 'list' ? 'a list' : 'plain text'}. ${remedy}`;
  return { code: 'wrong_shape', message, ...report.locate(root.start) };
}

function byPosition(a: Finding, b: Finding): number {
  return (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0);
}
