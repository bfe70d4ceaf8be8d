// The table is constructed. The everyday scorecard applies these rewrites on a real server.
import { beforeAll, expect, test } from 'vitest';
import { withStoredColumns } from '../../src/plan/rewrites/stored-columns';
import { loadParser } from '../../src/sql/expression';
import { WrittenStatement } from '../../src/sql/written';

beforeAll(loadParser);

const table = { name: 'users', columns: [{ name: 'id' }, { name: 'email' }, { name: 'Full Name' }] };
const read = { name: 'users', table, scope: { table, owns: () => true }, targets: [{ table }] };

test.each([
  ['SELECT * FROM users', 'SELECT id, email, "Full Name" FROM users'],
  ['SELECT users.* FROM users', 'SELECT users.id, users.email, users."Full Name" FROM users'],
  [
    'SELECT u.*, t.* FROM users u JOIN teams t USING (id)',
    'SELECT u.id, u.email, u."Full Name", t.* FROM users u JOIN teams t USING (id)',
  ],
  ['SELECT count(*) FROM users', 'SELECT count(*) FROM users'],
])('a stored column leaves the columns of %s as they were', (written, rewritten) => {
  const statement = WrittenStatement.of({ kind: 'statement', sql: `${written} WHERE lower(email) = 'a'` });
  expect(withStoredColumns(statement, read, () => true)?.at(-1)).toEqual({
    kind: 'rewrite',
    sql: `${rewritten} WHERE email_lower = 'a'`,
  });
});
