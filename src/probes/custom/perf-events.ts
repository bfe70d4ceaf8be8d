// A playbook's own perf events, counted around the subject.
import * as z from 'zod';
import { parsePerfStat } from '../../parsers/perf-stat';
import { requireEvidence } from '../../sampling/evidence';
import { finishedWorkloadOf, observe } from '../../sampling/observe';
import { defineProbe } from '../probe';
import { perfStatObserver } from '../tracers';
import { atLeastOne, factName, figuresOf, mapValues, schemaOf } from './named-facts';

/** Names alone: perf would also take the path of a BPF program here. */
const event = z
  .string()
  .regex(/^\w[\w-]*(?::\w+){0,2}$/, 'Name one event as `perf list` does, such as context-switches');

export const perfEvents = defineProbe({
  id: 'perf-events',
  impact: 'attaches',
  needs: 'A shell, root or sudo, and perf',
  runs: "perf stat -e EVENTS -p PID, with the step's own events",
  subjects: ['statement', 'backend', 'process', 'host'],
  options: z.strictObject({
    facts: z
      .record(factName, event)
      .refine(atLeastOne, 'Name at least one fact')
      .describe('The event that each fact counts'),
  }),
  facts: z.looseObject({}),
  factsFor: ({ facts }) => schemaOf(mapValues(facts, () => 'number')),

  async collect(context) {
    const events = [...new Set(Object.values(context.options.facts))];
    const observer = await perfStatObserver(context, events, 'count perf events');
    await observe(context, [observer], { withoutWorkers: true });
  },

  interpret(evidence, { options }) {
    finishedWorkloadOf(evidence);
    const counts = parsePerfStat(requireEvidence(evidence, 'perf').errorOutput ?? '');
    const facts = mapValues(options.facts, (name) => counts.find((count) => count.event === name)?.count);
    const unmeasured = mapValues(
      options.facts,
      (name) => `perf could not count \`${name}\` here. Virtual machines seldom offer hardware events.`,
    );
    return { facts, unmeasured, blocks: figuresOf(facts) };
  },
});
