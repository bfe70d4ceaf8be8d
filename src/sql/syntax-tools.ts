// What expression.ts loads on first use. The bundle keeps a CommonJS package's names only when it is imported statically.
export { loadModule, parsePlPgSQLSync, parseSync } from 'libpg-query';
export { deparseSync } from 'pgsql-deparser';
