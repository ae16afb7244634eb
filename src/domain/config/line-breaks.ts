import { YamlProblem } from './yaml/tree.js';

/** Only YAML takes a CR alone for a line break. Elsewhere one comment would swallow the file. */
export function assertNoLoneReturn(body: string): void {
  const offset = body.search(/\r[^\r\n]/);
  if (offset === -1) return;
  const message = 'ends in a CR alone, which the agent takes for text. Save it with LF or CRLF.';
  throw new YamlProblem('invalid_character', offset, message);
}
