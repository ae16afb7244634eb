import type { Span } from '../source.js';
import { matchesOf, tailOf } from './mask.js';
import { isSecretHeader } from './names.js';

// These patterns run on text from agents, so each must stay linear: it starts at a literal or at
// the start of a word, and whatever may fail after a long run is bounded.

const TOKEN_PREFIXES = [
  'tg[a-z]_', // Tidegate
  'gh[pousr]_|github_pat_|glpat-',
  'xox[abeprs]-|xapp-', // Slack
  'gl(?:c|sa)_', // Grafana
  '[sr]k_(?:live|test)_|sk-(?:proj|ant)-',
  'dt0[a-z]\\d\\d\\.', // Dynatrace
  'NR(?:AK|II|AA)-', // New Relic
  'hc[a-z]i[kc]_', // Honeycomb
  'hv[sb]\\.', // Vault
  'AIza|ya29\\.', // Google
].join('|');

/** Secrets that identify themselves. The prefix stays, which shows the kind and marks the place. */
const TOKENS = [
  new RegExp(`(?<![A-Za-z0-9])(?:${TOKEN_PREFIXES})([\\w+/=.-]{15,}[\\w=-])`, 'g'),
  /\b(?:AKIA|ASIA)([A-Z0-9]{16,})/g,
  /(?<![\w-])eyJ([\w-]{8,}\.[\w-]+\.[\w.-]*|[\w-]{60,})/g,
  /hooks\.slack\.com\/(?:services|workflows|triggers)\/([\w/\uE000-]+)/g,
  /discord(?:app)?\.com\/api\/webhooks\/([\w/\uE000-]+)/g,
  /office(?:365)?\.com\/webhook(?:b2)?\/([\w/@\uE000-]+)/g,
  /api\.telegram\.org\/bot([\w:\uE000-]+)/g,
  /sumologic\.com\/receiver\/v1\/\w{1,16}\/([\w=\uE000-]{16,})/g,
];

/** A key that is cut short is masked to the end of the text. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,24}PRIVATE KEY[A-Z ]{0,8}-----[\s#]*([^]*?)(?=-----END|$)/g;

const USER_INFO = /:\/\/([^\s/"]+)(?=@)/g;
const PASSWORD_WITH_SLASH = /:\/\/[\w.%-]{0,64}:(?![\d\uE000]+\/)([^\s@":]{1,128})(?=@)/g;
const BARE_DSN =
  /(?<![^\s"'=(])[\w.-]{1,64}:(?!\/\/)([^\s"']{1,128})(?=@(?!sha\d)(?:tcp\(|unix\(|[\w.-]{0,128}[:/]))/g;
const SCHEME = /\b(bearer|basic|splunk|api-?token|api-?key)(?:\s+|%20)([\w+/=.~\uE000-]{4,})/gi;
const HEADER_LINE = /^[ \t]*(?:header[ \t]+)?(\w{1,32}-[\w-]{1,64})[ \t]+([^\s=:]\S*)$/gim;

export function tokenSpans(text: string): Span[] {
  const spans = TOKENS.flatMap((pattern) => tailsOf(pattern, text));
  for (const { start, end } of tailsOf(PRIVATE_KEY, text)) {
    let last = end;
    while (last > start && /[\s#]/.test(text.charAt(last - 1))) last--;
    spans.push({ start, end: last });
  }
  return spans;
}

/** Secrets known by their surroundings: in a URL or DSN, or after a scheme or a header's name. */
export function credentialSpans(text: string): Span[] {
  const spans = text.includes('@') ? addressSpans(text) : [];
  for (const match of matchesOf(SCHEME, text)) {
    const [, scheme = '', credential = ''] = match;
    if (looksRandom(scheme, credential)) spans.push(tailOf(match, credential));
  }
  for (const match of matchesOf(HEADER_LINE, text)) {
    const [, name = '', value = ''] = match;
    if (isSecretHeader(name)) spans.push(tailOf(match, value));
  }
  return spans;
}

function addressSpans(text: string): Span[] {
  const spans = [...tailsOf(PASSWORD_WITH_SLASH, text), ...tailsOf(BARE_DSN, text)];
  for (const match of matchesOf(USER_INFO, text)) {
    const [, userInfo = ''] = match;
    const [user = ''] = userInfo.split(':', 1);
    // A long user name with digits is a key, as in Sentry's DSNs.
    const userIsKey = user.length >= 16 && /\d/.test(user) && !user.includes('\uE000');
    spans.push(tailOf(match, userIsKey ? userInfo : userInfo.slice(user.length + 1)));
  }
  return spans;
}

/** Tells "Bearer x7Kq" from "bearer token", "Basic Authentication" and "Splunk HEC". */
function looksRandom(scheme: string, credential: string): boolean {
  if (/^(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,6})\.?$/.test(credential)) return false;
  return /^[A-Z]/.test(scheme) || /\d/.test(credential);
}

function tailsOf(pattern: RegExp, text: string): Span[] {
  return matchesOf(pattern, text).map((match) => tailOf(match, match[1] ?? ''));
}
