// The containers running on this machine, from `docker ps`:
//   shop-db <TAB> postgres:17 <TAB> 0.0.0.0:5433->5432/tcp, [::]:5433->5432/tcp
import { outputOf } from './programs';
import { ignore } from './waiting';

export interface RunningContainer {
  name: string;
  image: string;
  /** Where PostgreSQL's port is published. A target needs none: with no `db`, it connects inside. */
  port?: number;
  /** By its image's name, or its port. */
  looksLikePostgres: boolean;
}

/** PostgreSQL's come first. Empty where Docker is not installed or not running. */
export async function listContainers(env: NodeJS.ProcessEnv = process.env): Promise<RunningContainer[]> {
  const listing = await outputOf(
    'docker',
    ['ps', '--format', '{{.Names}}\t{{.Image}}\t{{.Ports}}'],
    env,
  ).catch(ignore);
  return [...(listing ?? '').matchAll(/^([^\t,\n]+)[^\t\n]*\t(.*)\t(.*)$/gm)]
    .map(([, name = '', image = '', ports = '']) => {
      const published = /:(\d+)->5432\/tcp/.exec(ports)?.[1];
      const looksLikePostgres =
        /\b5432\/tcp/.test(ports) || /postgres(ql)?(:|@|$)|postgis|pgvector|timescaledb/.test(image);
      return { name, image, ...(published && { port: Number(published) }), looksLikePostgres };
    })
    .sort((a, b) => Number(b.looksLikePostgres) - Number(a.looksLikePostgres));
}
