import { clip } from '../text.js';

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Each is swapped for a look-alike that no chat gives a meaning to. */
const SWAPS: [RegExp, string][] = [
  [/</g, '‹'],
  [/>/g, '›'],
  [/@/g, '＠'],
  [/:\/\//g, '[:]//'],
  [/\bwww\./gi, 'www[.]'],
  [/\]\(/g, '] ('],
  [/\{(?=\{)/g, '{ '],
];

/**
 * One line that cannot mention, link or format. Payloads also mark it as plain text, but previews
 * and look-alike services do not all respect that.
 */
export function inert(text: string, length: number): string {
  let line = text.slice(0, length * 2).replace(INVISIBLE, ' ');
  for (const [pattern, harmless] of SWAPS) line = line.replace(pattern, harmless);
  return clip(line.trim() || '-', length);
}
