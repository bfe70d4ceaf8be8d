// Checks a playbook's steps and rules against the probes, and makes them runnable.
import { z } from 'zod';
import { PROBES } from '../probes/registry';
import type { FactType } from './cel';
import { validate } from './document';
import { Compiler, ExpressionError, type Expression } from './expression';
import type { Place, PlaybookStep, Report, Rule, Sentence } from './playbook';
import type { ExpressionSource, MessageSource, RuleSource, StepSource } from './schema';
import { didYouMean } from './suggest';

const NO_OPTIONS = z.strictObject({});

export function factTypeOf(schema: z.core.$ZodType): FactType {
  const { type } = schema._zod.def;
  if (type === 'number') return 'double';
  if (type === 'boolean') return 'bool';
  return type === 'array' ? 'list<string>' : 'string';
}

/** Compiles the parts of one playbook, and reports mistakes instead of throwing. */
export class PlaybookCompiler {
  readonly steps: PlaybookStep[];
  private readonly types = new Map<string, FactType>();
  private readonly expressions: Compiler;

  constructor(
    sources: StepSource[],
    private readonly report: Report,
  ) {
    const steps = sources.map((source, index) => this.step(source, ['steps', index]));
    this.expressions = new Compiler(this.types);
    this.steps = steps.filter((step) => step !== undefined);
    for (const [index, step] of steps.entries()) {
      if (!step) continue;
      const place = ['steps', index, 'when'];
      step.when = this.condition(sources[index]?.when, place);
      for (const later of steps.slice(index)) {
        const fact = step.when?.facts.find((name) => later?.facts.includes(name));
        if (fact) {
          const message = `"${fact}" is not measured until the step "${later?.id}". Move this step below it.`;
          report(place, message, fact);
        }
      }
    }
  }

  gives(fact: string): boolean {
    return this.types.has(fact);
  }

  rule(source: RuleSource, place: Place): Rule {
    const at = (...rest: Place): Place => [...place, ...rest];
    const headlines = typeof source.headline === 'string' ? [source.headline] : (source.headline ?? []);
    return {
      id: source.id,
      title: source.title,
      when: this.checked(at('when'), () => this.expressions.condition(String(source.when))),
      severity: source.severity ?? 'warning',
      mattersWhen: this.condition(source.mattersWhen, at('mattersWhen')),
      costMs: this.number(source.costMs, at('costMs')),
      explains: source.explains ?? [],
      node: this.number(source.node, at('node')),
      headlines: headlines.map((headline) => this.template(headline, at('headline'))),
      message: this.sentences(source.message, at('message')),
      ruledOut: this.sentences(source.ruledOut ?? [], at('ruledOut')),
      remedies: (source.remedies ?? []).map(({ when, label, text, code }, index) => ({
        when: this.condition(when, at('remedies', index, 'when')),
        label,
        text: this.template(text, at('remedies', index, 'text')),
        code: code === undefined ? undefined : this.template(code, at('remedies', index, 'code')),
      })),
    };
  }

  private step(source: StepSource, place: Place): PlaybookStep | undefined {
    const probe = PROBES.get(source.probe);
    if (!probe) {
      this.report(
        [...place, 'probe'],
        `There is no probe "${source.probe}".${didYouMean(source.probe, PROBES.keys())}`,
      );
      return undefined;
    }
    const options = validate(probe.options ?? NO_OPTIONS, source.with ?? {}, [...place, 'with'], this.report);
    if (options === undefined) return undefined;

    const shape: z.core.$ZodShape = (probe.factsFor?.(options) ?? probe.facts).shape;
    for (const [fact, schema] of Object.entries(shape)) {
      if (this.types.has(fact)) this.report(place, `An earlier step gives the fact "${fact}" too.`, fact);
      this.types.set(fact, factTypeOf(schema));
    }
    const { id, question, why = '', howToRead = '', otherwise } = source;
    return { id, question, why, howToRead, otherwise, probe, options, facts: Object.keys(shape) };
  }

  private sentences(source: MessageSource, place: Place): Sentence[] {
    if (typeof source === 'string') return [{ text: this.template(source, place) }];
    return source.map((sentence, index) =>
      typeof sentence === 'string'
        ? { text: this.template(sentence, [...place, index]) }
        : {
            when: this.condition(sentence.when, [...place, index, 'when']),
            text: this.template(sentence.text, [...place, index, 'text']),
          },
    );
  }

  private condition(source: ExpressionSource | undefined, place: Place): Expression<boolean> | undefined {
    return source === undefined
      ? undefined
      : this.checked(place, () => this.expressions.condition(String(source)));
  }

  private number(source: ExpressionSource | undefined, place: Place): Expression<number> | undefined {
    return source === undefined
      ? undefined
      : this.checked(place, () => this.expressions.number(String(source)));
  }

  private template(source: string, place: Place): Expression<string> {
    return this.checked(place, () => this.expressions.template(source));
  }

  private checked<T>(place: Place, compile: () => Expression<T>): Expression<T> {
    try {
      return compile();
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      this.report(place, error.message, error.word);
      return { facts: [], evaluate: () => undefined };
    }
  }
}
