export function table(headings, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [headings, headings.map(() => '---'), ...rows].map(line).join('\n');
}

export function code(text) {
  return `\`${text}\``;
}

export function codeBlock(text) {
  return ['```text', text, '```'].join('\n');
}

/** For help text, whose asterisks and underscores are no emphasis. */
export function literal(text) {
  return text.replace(/[*<]/g, '\\$&');
}
