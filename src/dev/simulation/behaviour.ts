import type { ConfigFile } from '../../opamp/messages.js';

/** What a simulated agent makes of a config. */
export type Outcome =
  | 'apply'
  /** FAILED with this error, while the old config keeps running. */
  | { fail: string }
  /** APPLIED, then unhealthy with this error. */
  | { crash: string }
  /** APPLIED, then down and up again for as long as it has this config. */
  | 'crashLoop'
  /** No report at all. */
  | 'ignore'
  /** APPLYING for ever, while the old config keeps running. */
  | 'hang';

export type Behaviour = (files: ConfigFile[]) => Outcome;

export const CRASH_ERROR = 'The simulated collector exited unexpectedly, exit code=1';

const MARKER = 'simulate:';
const DIRECTIVE = /#[ \t]*simulate:[ \t]*(\S*)(.*)/;

/** Obeys the first comment of the form `# simulate: fail out of memory`. */
export function followComments(files: ConfigFile[]): Outcome {
  for (const { body } of files) {
    const match = body.includes(MARKER) ? DIRECTIVE.exec(body.toString()) : null;
    if (match) return outcomeOf(match[1] ?? '', match[2]?.trim() ?? '');
  }
  return 'apply';
}

function outcomeOf(verb: string, text: string): Outcome {
  switch (verb.toLowerCase()) {
    case 'apply':
      return 'apply';
    case 'fail':
      return { fail: text || 'The simulated collector rejected this config' };
    case 'crash':
      return { crash: text || CRASH_ERROR };
    case 'crashloop':
      return 'crashLoop';
    case 'ignore':
      return 'ignore';
    case 'hang':
      return 'hang';
    default:
      return {
        fail: `"simulate: ${verb}" is unknown. Use fail, crash, crashLoop, hang or ignore.`,
      };
  }
}
