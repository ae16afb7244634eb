import { quote } from './finding.js';
import { suggest, type Place } from './report.js';
import type { Setting, Survey } from './survey.js';
import { hasVariable } from './variables.js';
import type { YamlNode } from './yaml/tree.js';

const PLUGIN_NAME = /^[\w-]{1,100}$/;

/** Whether the text can be shown and required as a plugin's name. If not, the survey learns why. */
export function isPluginName(survey: Survey, text: string, place: Place): boolean {
  if (PLUGIN_NAME.test(text)) return true;
  if (survey.isHiddenBy(text, place.offset)) return false;
  const message = 'This is no plugin name. Write one word, of letters, digits, "_" and "-".';
  survey.note('invalid_plugin_name', place, () => message);
  survey.hide(place.offset, 'has a plugin whose name cannot be read.');
  return false;
}

/** Notes a component that lacks the key which names its plugin. */
export function noteMissingPlugin(
  survey: Survey,
  component: Setting,
  { key, subject }: { key: string; subject: string },
): void {
  const { value } = component;
  const isVariable = value.kind === 'scalar' && survey.isHiddenBy(value.text, value.start);
  if (isVariable) return;
  const keys = value.kind === 'map' ? value.entries.map((entry) => entry.key.text) : [];
  survey.note(`missing_${key.toLowerCase()}`, component, () => {
    const isMisspelt = keys.some((each) => each !== key && suggest(each, [key], '') !== '');
    const remedy = isMisspelt ? `Did you mean ${quote(key)}?` : 'Add one that names the plugin.';
    return `${subject} has no ${quote(key)}. ${remedy}`;
  });
  survey.hide(component.offset, `has a component without a ${quote(key)}.`);
}

export function noteUnknownSection(survey: Survey, section: Setting, known: string[]): void {
  if (survey.isHiddenBy(section.name, section.offset)) return;
  survey.note('unknown_section', section, () => {
    const remedy = suggest(section.name, known, 'Remove it, or check its place in the file.');
    return `The agent knows no section ${quote(section.name)}. ${remedy}`;
  });
}

/** The same for an agent that has plugins: what the section holds may be some of them. */
export function hideUnknownSection(survey: Survey, section: Setting, known: string[]): void {
  noteUnknownSection(survey, section, known);
  if (!mayHoldPlugins(section.value)) return;
  const problem = `has the unknown section ${quote(section.name)}, which may hold plugins.`;
  survey.hide(section.offset, problem);
}

function mayHoldPlugins(value: YamlNode): boolean {
  if (value.kind === 'scalar') return hasVariable(value.text);
  return (value.kind === 'map' ? value.entries : value.items).length > 0;
}

export function noteDeprecated(
  survey: Survey,
  setting: Setting,
  name: string,
  remedy: string,
): void {
  survey.note('deprecated_name', setting, () => `${quote(name)} is deprecated. ${remedy}`);
}
