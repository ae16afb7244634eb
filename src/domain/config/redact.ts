import { MAX_FINDINGS, type Finding } from './finding.js';
import { defaultConfigLimits, isPastLimit, type ConfigLimits } from './limits.js';
import { masksInLines, masksInYaml } from './redaction/find.js';
import { MASK, applyEdits, maskSpans } from './redaction/mask.js';
import { lineSpans, secretSpans } from './redaction/text.js';
import { tomlSpans } from './redaction/toml.js';
import { yamlEdits } from './redaction/yaml-edits.js';
import { locatorFor, storageProblem } from './source.js';
import { readYaml } from './yaml.js';
import type { YamlNode } from './yaml/tree.js';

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
  const document = readYaml(body, limits);
  const isAlwaysYaml = agentType === 'otelcol';
  let redacted: string;
  if ('error' in document) {
    if (isAlwaysYaml || isPastLimit(document.error)) return undefined;
    redacted = maskLines(body, limits);
  } else if (isAlwaysYaml || isYamlConfig(document.root)) {
    redacted = applyEdits(body, yamlEdits(body, document));
  } else {
    redacted = maskLines(body, limits);
  }
  return { body: redacted, masked: redacted !== body };
}

function maskLines(body: string, limits: ConfigLimits): string {
  return maskSpans(body, [...lineSpans(body), ...tomlSpans(body, limits)]);
}

/** Masks secrets in free text, such as an agent's error message. */
export function redactText(text: string): string {
  return maskSpans(text, secretSpans(text));
}

/** Finds masks that stand where a secret was, so that none is ever delivered to an agent. */
export function findMask(body: string, limits = defaultConfigLimits): Finding[] {
  if (!body.includes(MASK)) return [];
  const document = storageProblem(body, limits) ? undefined : readYaml(body, limits);
  const root = document && 'root' in document ? document.root : undefined;
  const offsets = root && isYamlConfig(root) ? masksInYaml(body, root) : masksInLines(body);
  const locate = locatorFor(body);
  return offsets.slice(0, MAX_FINDINGS).map((offset) => {
    const position = locate(offset);
    const message =
      `Line ${position.line} has ${MASK} in place of a secret, and agents would get that text. ` +
      'Put the real value back, or use a reference such as ${env:NAME}.';
    return { code: 'masked_secret', message, ...position };
  });
}

/** A line such as `password = "a: b"` is a YAML mapping only by accident. */
function isYamlConfig(root: YamlNode): boolean {
  return root.kind === 'map' && root.entries.every(({ key }) => !/[\s=]/.test(key.text));
}
