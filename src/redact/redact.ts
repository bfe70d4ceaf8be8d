// A copy of a record that is fit to share: no literal, parameter, row, server's message, host, user or address.
// Names of tables, columns and databases stay, as does every measured figure.
import type { Investigation } from '../record/investigation';
import type { StatementSubject } from '../record/subject';
import { spanInFile } from '../sql/locate';
import { codeWithoutValues } from './code';
import { RECORD } from './fields';
import type { Kind } from './kinds';
import { collectNames, withoutAddresses, withoutDomains } from './names';
import { ownWordsOf, proseWithoutValues, sqlStateIn } from './prose';
import { collectFromSql, keysIn, sqlWithoutLiterals } from './sql';
import { GAP, standIn, Terms } from './terms';
import { collectToolQuotes, toolTextWithoutValues } from './tool-output';
import { mapStrings } from './walk';

const QUANTITY = /^[\d.,]+ ?(?:[kMGT]i?B|[mµn]?s|%)$/;

/** What is known to be private in `others` is removed too, for records that are shown together. */
export function redact(record: Investigation, others: Investigation[] = []): Investigation {
  const terms = termsIn([record, ...others]);
  const visit = (text: string, kind: Kind): string => (text === '' ? text : redactText(text, kind, terms));
  const redacted = mapStrings(record, RECORD, visit) as Investigation;
  if (redacted.failure) redacted.failure = { kind: redacted.failure.kind, message: redacted.failure.message };
  if (record.subject.kind === 'statement' && redacted.subject.kind === 'statement') {
    detach(redacted.subject);
    moveSpans(redacted, record.subject, redacted.subject.sql);
  }
  return redacted;
}

/** A parameter or a psql variable may stand where a key of jsonb does, and the plan then shows its value. */
function writtenKeys(records: Investigation[]): Set<string> | undefined {
  const statements = records.flatMap(({ subject }) => (subject.kind === 'statement' ? [subject] : []));
  const hasValues = ({ parameterNames = [], settings = [] }: StatementSubject): boolean =>
    parameterNames.length > 0 || settings.some((setting) => setting.startsWith('\\'));
  return statements.some(hasValues) ? new Set(statements.flatMap(({ sql }) => keysIn(sql))) : undefined;
}

/** An unmarked failure to connect names hosts that the record has nowhere else, even before its colon. */
function shareableWords({ kind, message, redacted }: NonNullable<Investigation['failure']>): string {
  if (redacted !== undefined) return redacted;
  if (kind !== 'connection') return ownWordsOf(message);
  return `The connection failed${sqlStateIn(message)}. The message is removed, as it may name hosts.`;
}

function termsIn(records: Investigation[]): Terms {
  const terms = new Terms(writtenKeys(records));
  mapStrings(records, RECORD, (text, kind) => {
    collect(text, kind, terms);
    return text;
  });
  for (const { failure } of records) {
    if (failure) terms.addCopied(failure.message, () => shareableWords(failure));
  }
  return terms;
}

function collect(text: string, kind: Kind, terms: Terms): void {
  if (kind === 'tool' || kind === 'prose' || kind === 'error') collectNames(text, terms);
  switch (kind) {
    case 'manual':
      return terms.addOwnWords(text);
    case 'identifier':
      return terms.addIdentifier(text);
    case 'sql':
      return collectFromSql(text, terms);
    case 'tool':
      return collectToolQuotes(text, terms);
    case 'error':
      if (ownWordsOf(text) !== text) terms.addCopied(text, () => ownWordsOf(text));
      return;
    case 'private':
      return terms.addCopied(text, () => GAP);
    case 'unknown':
      return terms.addCell(text);
    case 'target': {
      const [, user = '', host = ''] = /^(?:(.*)@)?(.*?)(?::\d+)?$/s.exec(text) ?? [];
      terms.addName('user', user);
      return terms.addName('host', host);
    }
    case 'user':
    case 'host':
    case 'application':
      // The host of a Unix socket is a folder.
      if (!QUANTITY.test(text) && !text.startsWith('/')) terms.addName(kind, text);
      return;
    case 'fixed':
    case 'prose':
    case 'own-sql':
    case 'code':
  }
}

function redactText(text: string, kind: Kind, terms: Terms): string {
  const withoutTerms = (rest: string, mayNameTables = true): string =>
    terms.withoutNames(terms.withoutValues(withoutDomains(withoutAddresses(rest))), mayNameTables);
  switch (kind) {
    case 'fixed':
    case 'identifier':
      return text;
    // These keep a word that is also a literal: a gap in a known sentence would give the literal away.
    case 'manual':
      return terms.withoutNames(withoutAddresses(text));
    case 'sql':
      return sqlWithoutLiterals(text, terms);
    case 'own-sql':
      return terms.withoutNames(sqlWithoutLiterals(text, terms));
    case 'tool':
      return withoutTerms(toolTextWithoutValues(text, terms), false);
    case 'code':
      return withoutTerms(codeWithoutValues(terms.withoutCopies(text), terms));
    case 'prose':
    case 'error':
      return withoutTerms(proseWithoutValues(terms.withoutCopies(text), terms));
    case 'private':
    case 'unknown':
      return GAP;
    default:
      return QUANTITY.test(text) ? text : standIn(kind);
  }
}

/** A short literal could be guessed from the anchor's hash, and folders are often named after people. */
function detach({ source }: StatementSubject): void {
  if (!source) return;
  source.file = source.file.replace(/^.*[/\\]/s, '');
  source.anchor = { hash: '', occurrence: 0 };
}

function moveSpans({ steps }: Investigation, written: StatementSubject, text: string): void {
  const statement = { text, start: 0, end: text.length, line: 1 };
  for (const node of steps.flatMap(({ plan }) => plan?.nodes ?? [])) {
    const span = node.span && spanInFile(written, statement, node.span);
    if (span) node.span = span;
    else delete node.span;
  }
}
