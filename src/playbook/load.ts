// Finds, checks and loads playbooks: the built-in ones by id, and users' own by path.
import { readdir } from 'node:fs/promises';
import { Failure } from '../errors';
import { installedFile } from '../installation';
import { readText } from '../text';
import { PlaybookCompiler } from './compile';
import { readDocument } from './document';
import type { Place, Playbook, Problem, Report, Rule } from './playbook';
import type { PlaybookSource } from './schema';
import { didYouMean } from './suggest';

const MAX_PLAYBOOK_BYTES = 1024 * 1024;
const builtIn = new Map<string, Promise<Playbook>>();

export interface CheckedPlaybook {
  /** Absent when there are problems. */
  playbook?: Playbook;
  problems: Problem[];
}

async function builtInIds(): Promise<string[]> {
  const files = await readdir(installedFile('playbooks'));
  return files.filter((file) => file.endsWith('.yaml')).map((file) => file.slice(0, -'.yaml'.length));
}

function loadBuiltIn(id: string): Promise<Playbook> {
  const playbook = builtIn.get(id) ?? loadFile(installedFile('playbooks', `${id}.yaml`));
  builtIn.set(id, playbook);
  return playbook;
}

async function borrow(
  use: string,
  compiler: PlaybookCompiler,
  place: Place,
  report: Report,
): Promise<Rule[]> {
  const [home = '', id = ''] = use.split('/');
  const ids = await builtInIds();
  if (!ids.includes(home)) {
    report(place, `There is no built-in playbook "${home}".${didYouMean(home, ids)}`);
    return [];
  }
  const { rules } = await loadBuiltIn(home);
  const rule = rules.find((candidate) => candidate.id === id);
  if (!rule) {
    const known = rules.map((candidate) => candidate.id);
    report(place, `The playbook "${home}" has no rule "${id}".${didYouMean(id, known)}`);
    return [];
  }
  if (!rule.when.facts.some((fact) => compiler.gives(fact))) {
    report(place, `No step gives a fact that this rule needs: ${[...new Set(rule.when.facts)].join(', ')}.`);
  }
  return [{ ...rule, home: rule.home ?? home }];
}

function reportRepeats(ids: string[], list: string, report: Report): void {
  ids.forEach((id, index) => {
    if (ids.indexOf(id) < index) report([list, index], `The id "${id}" is used twice.`);
  });
}

async function compile(source: PlaybookSource, file: string, report: Report): Promise<Playbook> {
  const { id, title, summary = '', subjects = ['statement'], steps, rules: ruleSources = [] } = source;
  const compiler = new PlaybookCompiler(steps, report);
  const rules: Rule[] = [];
  // A step that is wrong gives no facts, and every rule would then look wrong too.
  if (compiler.steps.length === steps.length) {
    for (const [index, rule] of ruleSources.entries()) {
      const place = ['rules', index];
      rules.push(
        ...('use' in rule ? await borrow(rule.use, compiler, place, report) : [compiler.rule(rule, place)]),
      );
    }
  }
  const stepIds = steps.map((step) => step.id);
  const ruleIds = ruleSources.map((rule) => ('use' in rule ? rule.use.replace(/^.*\//, '') : rule.id));
  reportRepeats(stepIds, 'steps', report);
  reportRepeats(ruleIds, 'rules', report);
  return { id, title, summary, subjects, file, steps: compiler.steps, rules };
}

export async function checkPlaybook(text: string, file: string): Promise<CheckedPlaybook> {
  const { source, problems, report } = readDocument(text);
  const playbook = source && (await compile(source, file, report));
  return problems.length > 0
    ? { problems: problems.toSorted((a, b) => a.line - b.line) }
    : { playbook, problems };
}

async function loadFile(file: string): Promise<Playbook> {
  const { playbook, problems } = await checkPlaybook(await readText(file, MAX_PLAYBOOK_BYTES), file);
  if (playbook) return playbook;
  const lines = problems.map(({ line, column, message }) => `${file}:${line}:${column}: ${message}`);
  throw new Failure('input', lines.join('\n'));
}

/** Anything that could not be an id is taken as a path. */
export async function loadPlaybook(idOrPath: string): Promise<Playbook> {
  if (/[./\\]/.test(idOrPath)) return loadFile(idOrPath);
  const ids = await builtInIds();
  if (ids.includes(idOrPath)) return loadBuiltIn(idOrPath);
  const hint = didYouMean(idOrPath, ids) || ' `pgplumb list` names them.';
  throw new Failure('input', `There is no playbook "${idOrPath}".${hint}`);
}

/** Triage first, as the place to start. */
export async function builtInPlaybooks(): Promise<Playbook[]> {
  const ids = (await builtInIds()).sort(
    (a, b) => Number(b === 'triage') - Number(a === 'triage') || a.localeCompare(b),
  );
  return Promise.all(ids.map(loadBuiltIn));
}
