// `npm run containers [-- PART...]`: pgplumb against real Docker, Podman and Kubernetes, in the guest.
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { IS_ROOT, REPOSITORY } from '../test/lab/processes';
import { chosenOf } from './choose';
import { runInForeground, runMain } from './setup/foreground';
import { installPackages } from './setup/install';
import { GUEST } from './setup/requirements';

const FOLDER = 'test/containers';
const SUFFIX = '.test.ts';

runMain(async () => {
  const files = readdirSync(path.join(REPOSITORY, FOLDER)).filter((file) => file.endsWith(SUFFIX));
  const known = files.map((file) => path.basename(file, SUFFIX));
  const parts = chosenOf('part', known, process.argv.slice(2));
  if (!IS_ROOT) throw new Error("Run this as root, which building the guest's disk needs.");
  await installPackages(GUEST);
  const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--project', 'containers', '--reporter=verbose'];
  return runInForeground(process.execPath, [...vitest, ...parts.map((part) => `${FOLDER}/${part}${SUFFIX}`)]);
});
