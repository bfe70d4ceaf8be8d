// Compiles the expressions and templates of a YAML file, and reports each mistake at its place.
import type { FactType } from './cel';
import { Compiler, ExpressionError, type Expression } from './expression';
import type { YamlPath, Report } from './playbook';
import type { ExpressionSource } from './schema';

export class PartCompiler {
  private readonly expressions: Compiler;

  constructor(
    types: ReadonlyMap<string, FactType>,
    private readonly report: Report,
    steps: readonly string[] = [],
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
    try {
      return compile();
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      this.report(place, error.message, error.word);
      return { facts: [], evaluate: () => undefined };
    }
  }
}
