// A lesson's question, whose wording and right answer follow from what was measured.
import type { Question } from '../record/investigation';
import type { Expression } from './expression';
import type { PartCompiler } from './parts';
import type { YamlPath } from './playbook';
import type { QuestionSource } from './schema';

/** It is not asked if it needs an unmeasured fact, or if no choice turns out right. */
export function compileQuestion(
  source: QuestionSource,
  parts: PartCompiler,
  place: YamlPath,
): Expression<Question> {
  const prompt = parts.template(source.ask, [...place, 'ask']);
  const options = source.choices.map(({ text, right = false, because }, index) => ({
    text: parts.template(text, [...place, 'choices', index, 'text']),
    right: parts.required(right, [...place, 'choices', index, 'right']),
    because: parts.template(because, [...place, 'choices', index, 'because']),
  }));
  const expressions = [prompt, ...options.flatMap(({ text, right, because }) => [text, right, because])];
  return {
    get facts() {
      return expressions.flatMap(({ facts }) => facts);
    },
    evaluate(facts) {
      if (expressions.some((expression) => expression.evaluate(facts) === undefined)) return undefined;
      const choices = options.map(({ text, right, because }) => ({
        text: text.evaluate(facts) ?? '',
        right: right.evaluate(facts) ?? false,
        because: because.evaluate(facts) ?? '',
      }));
      return choices.some(({ right }) => right) ? { ask: prompt.evaluate(facts) ?? '', choices } : undefined;
    },
  };
}
