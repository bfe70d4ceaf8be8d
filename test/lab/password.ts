// The password of every lab server that this process starts. A superuser can run programs, and anyone on
// the machine can reach 127.0.0.1.
import { randomBytes } from 'node:crypto';

export const LAB_PASSWORD = randomBytes(16).toString('hex');

// So node-pg, psql, pgbench and the engine all find it, and a URL needs none.
process.env.PGPASSWORD = LAB_PASSWORD;
