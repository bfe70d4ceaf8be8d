// Compiles the expressions and templates of a YAML file, and reports each mistake at its place.
import type { FactType } from './cel';
import { Compiler, ExpressionError, type Expression } from './expression';
import type { YamlPath, Report } from './playbook';
import type { ExpressionSource } from './schema';

/** A run uses few of a playbook's expressions, so those of a built-in one, which the tests check, can wait. */
export type Checking = 'now' | 'on-first-use';

export class PartCompiler {
  private readonly expressions: Compiler;

  constructor(
    types: ReadonlyMap<string, FactType>,
    private readonly report: Report,
    steps: readonly string[] = [],
    private readonly checking: Checking = 'now',
  ) {
    this.expressions = new Compiler(types, steps);
  }

  required(source: ExpressionSource, place: YamlPath): Expression<boolean> {
    return this.checked(place, () => this.expressions.condition(String(source)));
  }

  condition(source: ExpressionSource | undefined, place: YamlPath): Expression<boolean> | undefined {
    return source === undefined ? undefined : this.required(source, place);
  }

  number(source: ExpressionSource | undefined, place: YamlPath): Expression<number> | undefined {
    return source === undefined
      ? undefined
      : this.checked(place, () => this.expressions.number(String(source)));
  }

  template(source: string, place: YamlPath): Expression<string> {
    return this.checked(place, () => this.expressions.template(source));
  }

  private checked<T>(place: YamlPath, compile: () => Expression<T>): Expression<T> {
    if (this.checking === 'now') return this.reported(place, compile);
    let compiled: Expression<T> | undefined;
    const expression = (): Expression<T> => (compiled ??= this.reported(place, compile));
    return {
      get facts() {
        return expression().facts;
      },
      evaluate: (facts) => expression().evaluate(facts),
    };
  }

  private reported<T>(place: YamlPath, compile: () => Expression<T>): Expression<T> {
    try {
      return compile();
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      this.report(place, error.message, error.word);
      return { facts: [], evaluate: () => undefined };
    }
  }
}
