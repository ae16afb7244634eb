import { clip } from '../text.js';

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Each is swapped for a look-alike that no chat gives a meaning to. */
const SWAPS: [RegExp, string][] = [
  [/</g, '‹'],
  [/>/g, '›'],
  [/@/g, '＠'],
  [/:\/\//g, '[:]//'],
  [/\b(mailto|tel|sms|sip|callto|msteams|slack):(?=\S)/gi, '$1[:]'],
  // Chats link a bare domain or address too. Versions and decimals keep their dots.
  [/(?<=\S)[.。．｡](?=\p{L}[\p{L}\p{M}])/gu, '[.]'],
  [/(?<=\bwww)\./gi, '[.]'],
  [/(?<=\d\.\d{1,3}\.\d{1,3})\.(?=\d)/g, '[.]'],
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
