// The built-in cases. Each is a script, a recording of the fault, and a recording of its healthy twin.
import { readdir, readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { factsOf } from '../engine/record';
import { Failure } from '../errors';
import { installedFile } from '../installation';
import type { FactType } from '../playbook/cel';
import type { Expression } from '../playbook/expression';
import { PartCompiler } from '../playbook/parts';
import type { YamlPath } from '../playbook/playbook';
import { compileQuestion } from '../playbook/question';
import type { Block } from '../record/blocks';
import { readRecord } from '../record/file';
import type { Fact, Facts, Investigation, Step } from '../record/investigation';
import type { Lesson, Stage } from '../record/lesson';
import { excerptOf } from './excerpt';
import { type Script, scriptSchema, type StageScript } from './script';

export type Case = Script & { id: string };

export function recordingFile(id: string, side: 'faulty' | 'healthy'): string {
  return installedFile('playbooks', 'cases', `${id}${side === 'healthy' ? '.healthy' : ''}.plumb.json`);
}

export async function listCases(): Promise<Case[]> {
  const files = (await readdir(installedFile('playbooks', 'cases'))).filter((file) => file.endsWith('.yaml'));
  const cases = await Promise.all(
    files.map(async (file) => ({
      id: file.slice(0, -'.yaml'.length),
      ...scriptSchema.parse(parse(await readFile(installedFile('playbooks', 'cases', file), 'utf8'))),
    })),
  );
  return cases.sort((a, b) => a.number - b.number);
}

/** The twin's `clockReadNs` is `healthyClockReadNs`. */
function factsOfBoth(faulty: Investigation, healthy: Investigation): Facts {
  const renamed = Object.entries(factsOf(healthy.steps)).map(([name, value]): [string, Fact] => [
    `healthy${name.charAt(0).toUpperCase()}${name.slice(1)}`,
    value,
  ]);
  return { ...factsOf(faulty.steps), ...Object.fromEntries(renamed) };
}

function typeOf(fact: Fact): FactType {
  if (typeof fact === 'number') return 'double';
  if (typeof fact === 'boolean') return 'bool';
  return typeof fact === 'string' ? 'string' : 'list<string>';
}

function nameOf(block: Block): string {
  return block.kind === 'text' ? block.text : block.kind === 'figure' ? block.label : block.title;
}

/** The part of a step that a stage reveals. */
function partOf({ steps }: Investigation, stage: StageScript, id: string): Step | undefined {
  const step = steps.find((candidate) => candidate.id === stage.step);
  if (!step) return undefined;
  const { show, excerpts, heading } = stage;
  const quoted = excerpts.flatMap((excerpt) => {
    const evidence = step.evidence.filter(({ name }) => name === excerpt.evidence).at(excerpt.run);
    return evidence ? { evidence, listing: excerptOf(evidence, excerpt) } : [];
  });
  const blocks = step.blocks.filter(
    (block) => !show || show.some((start) => nameOf(block).startsWith(start)),
  );
  return {
    ...step,
    ...(heading && { question: heading, why: '', howToRead: '' }),
    id,
    evidence: quoted.length > 0 ? quoted.map(({ evidence }) => evidence) : step.evidence,
    blocks: [...quoted.map(({ listing }) => listing), ...blocks],
    plan: show && !show.includes('plan') ? undefined : step.plan,
  };
}

export async function loadCase({ id, title, symptom, stages, moral }: Case): Promise<Lesson> {
  const [faulty, healthy] = await Promise.all([
    readRecord(recordingFile(id, 'faulty')),
    readRecord(recordingFile(id, 'healthy')),
  ]);
  const facts = factsOfBoth(faulty, healthy);
  const fail = (place: YamlPath, message: string): never => {
    throw new Failure(
      'input',
      `The case "${id}" does not fit its recording at ${place.join('.')}: ${message}`,
    );
  };
  const parts = new PartCompiler(
    new Map(Object.entries(facts).map(([name, fact]) => [name, typeOf(fact)])),
    fail,
  );
  const evaluated = <T>(expression: Expression<T>, place: YamlPath): T =>
    expression.evaluate(facts) ?? fail(place, 'It has no value, or no right answer.');
  const filled = (text: string, ...place: YamlPath): string => evaluated(parts.template(text, place), place);

  return {
    id,
    title,
    symptom: filled(symptom, 'symptom'),
    record: { ...faulty, steps: [] },
    stages: stages.map((stage, index): Stage => {
      const place = ['stages', index];
      return {
        question: evaluated(compileQuestion(stage, parts, place), place),
        step: partOf(faulty, stage, `stage-${index}`),
        twin: partOf(healthy, stage, `twin-${index}`),
        takeaway: stage.takeaway && filled(stage.takeaway, ...place, 'takeaway'),
      };
    }),
    moral: filled(moral, 'moral'),
  };
}
