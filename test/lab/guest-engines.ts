// The guest with real container engines: Docker, Podman and, after `lab-kubernetes`, one Kubernetes node.
import { cached } from './cache';
import { type Guest, startImage } from './guest';
import { enginesImage, hashOf, kubernetesDisk } from './guest-image';
import { runProgram } from './processes';
import type { BootOptions } from './qemu';

const ENGINES: BootOptions = { service: 'lab-engines', memoryMb: 3072 };

/** It has no PostgreSQL of its own, so `sql` and `restartPostgres` are of no use in it. */
export async function startEnginesGuest(): Promise<Guest> {
  const [image, secondDisk] = await Promise.all([importedImage(), kubernetesDisk()]);
  return startImage(image, { ...ENGINES, secondDisk });
}

/** Importing takes minutes under emulation, so the disk is kept as one boot left it. */
async function importedImage(): Promise<string> {
  const built = await enginesImage();
  const key = await hashOf('build.sh', 'build-engines.sh', 'lab-engines.sh');
  return cached(`engines-imported-${key}`, async (folder) => {
    await runProgram('cp', ['-r', '--sparse=always', built, folder]);
    const guest = await startImage(folder, { ...ENGINES, persistent: true });
    await guest.run('lab-engines import').finally(guest.stop);
  });
}
