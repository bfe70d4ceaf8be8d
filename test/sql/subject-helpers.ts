import { prepareStatement, type PrepareOptions } from '../../src/sql/prepare';
import { splitStatements } from '../../src/sql/split';
import { subjectOf } from '../../src/sql/subject';

export function lastSubject(text: string) {
  return subjectOf(text, splitStatements(text).at(-1)!, 'queries.sql');
}

export function prepareLast(text: string, options?: PrepareOptions) {
  return prepareStatement(lastSubject(text), options);
}
