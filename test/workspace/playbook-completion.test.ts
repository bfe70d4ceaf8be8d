import { describe, expect, it } from 'vitest';
import { suggestionsAt } from '../../src/workspace/playbook-completion';

const STEPS = 'id: x\nsteps:\n  - id: a\n    probe: clocksource\n';
const OWN_FACT =
  '  - id: b\n    probe: sql\n    with:\n      query: SELECT 1 AS one\n      facts:\n        one: number\n';

async function at(marked: string) {
  const suggestions = await suggestionsAt(marked.replace('|', ''), marked.indexOf('|'));
  return suggestions.map(({ text }) => text);
}

describe('completion in a playbook', () => {
  it.each([
    ['the top', 'id: x\nti|', 'title', 'probe'],
    ['a step', `${STEPS}    |`, 'howToRead', 'title'],
    ['a new step', `${STEPS}  - |`, 'question', 'title'],
    ['a list that is not indented', 'steps:\r\n- id: a\r\n  qu|', 'question', 'title'],
    ['a rule', `${STEPS}rules:\n  - id: r\n    |`, 'mattersWhen', 'probe'],
    ['a remedy', `${STEPS}rules:\n  - id: r\n    remedies:\n      - |`, 'code', 'severity'],
    ["a probe's options", 'steps:\n  - probe: sql\n    with:\n      |', 'query', 'question'],
    ['a probe', 'steps:\n  - probe: |', 'clocksource', 'question'],
    ['a severity', 'rules:\n  - severity: |', 'warning', 'title'],
    ['a borrowed rule', 'rules:\n  - use: |', 'explain-overhead/slow-clock', 'title'],
    ['a condition', `${STEPS}rules:\n  - when: 1 < cl|`, 'clocksource', 'clockReadNs'],
    ['a folded condition', `${STEPS}rules:\n  - when: >-\n      cl|`, 'clocksource', 'title'],
    ['a template', `${STEPS}${OWN_FACT}rules:\n  - message: It is \${count(|)}`, 'one', 'title'],
  ])('in %s', async (_place, text, wanted, unwanted) => {
    expect(await at(text)).toContain(wanted);
    expect(await at(text)).not.toContain(unwanted);
  });

  it.each(['title: My |', '# a comment |', `${STEPS}    why: >-\n      Because |`])(
    'is silent in %j',
    async (text) => {
      expect(await at(text)).toEqual([]);
    },
  );
});
