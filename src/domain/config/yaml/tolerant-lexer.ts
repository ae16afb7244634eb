import { Lexer } from 'yaml';

type Step = Generator<string, unknown>;

/** Members that the library does not publish. The tests of under-indented YAML guard them. */
interface LexerInternals {
  indentNext: number;
  lex(source: string): Generator<string, void>;
  parseFlowCollection(): Step;
  parseQuotedScalar(): Step;
}

/**
 * Go's YAML reader, and so the collector, ignores indentation inside brackets and quotes. The
 * specification does not, and following it would refuse configs that run.
 */
export class TolerantLexer extends (Lexer as unknown as new () => LexerInternals) {
  override parseFlowCollection(): Step {
    return this.atAnyIndent(super.parseFlowCollection());
  }

  override parseQuotedScalar(): Step {
    return this.atAnyIndent(super.parseQuotedScalar());
  }

  private *atAnyIndent(step: Step): Step {
    const required = this.indentNext;
    this.indentNext = 0;
    const next = yield* step;
    this.indentNext = required;
    return next;
  }
}
