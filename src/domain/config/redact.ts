import { typeByContent } from './dialects.js';
import { fluentBit } from './dialects/fluent-bit.js';
import { MAX_FINDINGS, type Finding } from './finding.js';
import { defaultConfigLimits, type ConfigLimits } from './limits.js';
import { opensAsToml } from './opening.js';
import { masksInLines, masksInYaml } from './redaction/find.js';
import { MASK, applyEdits, maskSpans } from './redaction/mask.js';
import { placedSpans } from './redaction/placed.js';
import { lineSpans, secretSpans } from './redaction/text.js';
import { yamlEdits } from './redaction/yaml-edits.js';
import { locatorFor, storageProblem } from './source.js';
import { readToml } from './toml.js';
import { flattenVariables } from './variables.js';
import { readYaml } from './yaml.js';
import { isNull, type YamlDocument, type YamlNode } from './yaml/tree.js';

export { MASK };

interface Redacted {
  body: string;
  /** Whether this call changed anything. `findMask` also sees masks that were there before. */
  masked: boolean;
}

/** Masks a config's secrets and keeps the rest as written. Undefined: unreadable, do not store. */
export function redactConfig(
  body: string,
  { agentType }: { agentType: string },
  limits = defaultConfigLimits,
): Redacted | undefined {
  if (storageProblem(body, limits)) return undefined;
  const mask = agentType === 'otelcol' ? maskCollectorYaml : maskAnyFormat;
  const redacted = mask(body, limits);
  return redacted === undefined ? undefined : { body: redacted, masked: redacted !== body };
}

function maskCollectorYaml(body: string, limits: ConfigLimits): string | undefined {
  const document = readYaml(body, limits);
  return 'error' in document ? undefined : applyEdits(body, yamlEdits(body, document));
}

/** Some secrets show only by their place, so a text whose structure is broken is given up. */
function maskAnyFormat(body: string, limits: ConfigLimits): string | undefined {
  const yaml = readYamlConfig(body, limits);
  if (yaml) return applyEdits(body, yamlEdits(body, yaml));
  const root = readPastVariables(body, limits);
  if (root) return maskSpans(body, [...lineSpans(body), ...placedSpans(body, root)]);
  // In Fluent Bit's classic format, each line says all that there is to know about it.
  return isClassic(body) ? maskSpans(body, lineSpans(body)) : undefined;
}

/** The tree of TOML, or of YAML that is sound only once the agent has filled in its variables. */
function readPastVariables(body: string, limits: ConfigLimits): YamlNode | undefined {
  if (!opensAsToml(body)) return readYamlConfig(flattenVariables(body), limits)?.root;
  const document = readToml(body, limits);
  return 'root' in document ? document.root : undefined;
}

function isClassic(body: string): boolean {
  return typeByContent(body) === 'fluent-bit' && fluentBit.formatOf(body) === 'conf';
}

/** Masks secrets in free text, such as an agent's error message. */
export function redactText(text: string): string {
  return maskSpans(text, secretSpans(text));
}

/** Finds masks that stand where a secret was, so that none is ever delivered to an agent. */
export function findMask(body: string, limits = defaultConfigLimits): Finding[] {
  if (!body.includes(MASK)) return [];
  const document = storageProblem(body, limits) ? undefined : readYamlConfig(body, limits);
  const offsets = document ? masksInYaml(body, document.root) : masksInLines(body);
  const locate = locatorFor(body);
  return offsets.slice(0, MAX_FINDINGS).map((offset) => {
    const position = locate(offset);
    const message =
      `Line ${position.line} has ${MASK} in place of a secret, and agents would get that text. ` +
      'Put the real value back, or use a reference such as ${env:NAME}.';
    return { code: 'masked_secret', message, ...position };
  });
}

/** Keys may repeat, as Fluent Bit's `header` does: each value still has a plain place. */
function readYamlConfig(body: string, limits: ConfigLimits): YamlDocument | undefined {
  const document = readYaml(body, limits, { repeatedKeysFrom: 1 });
  return 'root' in document && isYamlConfig(document.root) ? document : undefined;
}

/** A line such as `password = "a: b"` is a YAML mapping only by accident. */
function isYamlConfig(root: YamlNode): boolean {
  if (root.kind !== 'map') return isNull(root);
  return root.entries.every(({ key }) => !/[\s=]/.test(key.text));
}
