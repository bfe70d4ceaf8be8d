// PostgreSQL's own parser. The bundle keeps a CommonJS package's names only when it is imported statically, as here.
export { hasSqlDetails, parse } from 'libpg-query';
