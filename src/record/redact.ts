// A copy of a record that is fit to share: no literal, parameter value, host, user or address.
// Names of tables, columns and databases stay, as does every measured figure.
import { spanInFile } from '../sql/locate';
import type { Investigation } from './investigation';
import { collectNames, kindNamedBy, withoutAddresses, withoutDomains } from './redact-names';
import { sqlWithoutLiterals, TUNING } from './redact-sql';
import { standIn, Terms } from './redact-terms';
import { collectToolQuotes, isSql, textWithoutLiterals } from './redact-text';
import { mapStrings, type Visit } from './redact-walk';
import type { StatementSubject } from './subject';

const QUANTITY = /^[\d.,]+ ?(?:[kMGT]i?B|[mµn]?s|%)$/;

export function redact(original: Investigation): Investigation {
  const record = withoutUnsafeFailure(original);
  const redacted = mapStrings(record, redactor(termsIn(record)));
  if (redacted.target) redacted.target.name = standIn('target');
  if (record.subject.kind === 'statement' && redacted.subject.kind === 'statement') {
    detach(redacted.subject);
    moveSpans(redacted, record.subject, redacted.subject.sql);
  }
  return redacted;
}

/** The record cannot tell which words of these messages are a host or a value, so they go whole. */
function withoutUnsafeFailure(record: Investigation): Investigation {
  const { failure, subject } = record;
  const hasParameters = subject.kind === 'statement' && Boolean(subject.parameterNames?.length);
  const sqlState = /SQLSTATE \w{5}/.exec(failure?.message ?? '')?.[0];
  let instead: string | undefined;
  if (failure?.kind === 'connection')
    instead = 'The connection failed. The message is removed, as it may name hosts.';
  if (sqlState && hasParameters)
    instead = `PostgreSQL rejected the statement (${sqlState}). The message is removed, as it may hold a value.`;
  if (!failure?.message || instead === undefined) return record;
  return mapStrings(record, (text) => text.replaceAll(failure.message, instead));
}

function termsIn(record: Investigation): Terms {
  const terms = new Terms();
  mapStrings(record, (text, place) => {
    if (TUNING.test(text)) return text;
    const kind = kindNamedBy(place.label);
    // The host of a Unix socket is a folder.
    if (kind && !QUANTITY.test(text) && !text.startsWith('/')) terms.addName(kind, text);
    if (place.voice !== 'manual') collectNames(text, terms);
    if (place.voice === 'tool') collectToolQuotes(text, terms);
    // pgplumb's own SQL quotes words that its output and findings need, such as 'work_mem'.
    if (isSql(place) && place.label !== 'own sql')
      sqlWithoutLiterals(text, (value) => terms.addLiteral(value));
    return text;
  });
  const [, user = '', host = ''] = /^(?:(.*)@)?(.*?)(?::\d+)?$/s.exec(record.target?.name ?? '') ?? [];
  terms.addName('user', user);
  terms.addName('host', host);
  return terms;
}

function redactor(terms: Terms): Visit {
  const withoutTerms = terms.remover();
  return (text, place) => {
    if (text === '' || QUANTITY.test(text) || TUNING.test(text)) return text;
    const kind = kindNamedBy(place.label);
    if (kind) return standIn(kind);
    if (isSql(place)) return withoutTerms(withoutAddresses(sqlWithoutLiterals(text)), true);

    const isManual = place.voice === 'manual';
    const rest = withoutAddresses(textWithoutLiterals(text, place, terms));
    return withoutTerms(isManual ? rest : withoutDomains(rest), isManual && place.label !== 'code');
  };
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
