const CLASS = String.raw`\[(?:[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d|\w)+\]`;
const ATOM = String.raw`[\w ./:@=-]|\\[.d]|${CLASS}|\)`;
/** Characters, simple classes, groups and alternatives, each with one repeat at most, between anchors. */
const PORTABLE = new RegExp(String.raw`^\^?(?:(?:${ATOM})[*+?]?|[(|])*\$?$`);
const LONGEST = 100;

/** A valid RE2 regex as Postgres spells it, if it is plain enough to mean the same there. */
export function asPostgresRegex(source: string): string | undefined {
  if (source.length > LONGEST || !PORTABLE.test(source)) return undefined;
  // Postgres would take any script's digits for \d, and copy a capturing group for each repeat of it.
  const spelt = source.replaceAll('\\d', '[0-9]').replaceAll('(', '(?:');
  // With "p", a dot matches no line break.
  return `(?p)${spelt}`;
}
