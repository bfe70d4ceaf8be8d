import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { REPOSITORY } from '../../test/lab/processes';

/** Runs a program on this terminal, from the repository's root, and gives its exit status. */
export async function runInForeground(command: string, args: string[], env = process.env): Promise<number> {
  const child = spawn(command, args, { cwd: REPOSITORY, env, stdio: 'inherit' });
  // Ctrl-C reaches the child by itself; a signal sent to this process alone does not.
  const forward = (): boolean => child.kill();
  process.on('exit', forward);
  const [status] = await once(child, 'exit');
  process.off('exit', forward);
  return status ?? 1;
}

/** Runs a script's main function, which gives the exit status, and reports a failure in one message. */
export function runMain(main: () => Promise<number>): void {
  process.on('SIGTERM', () => process.exit(143));
  main().then(process.exit, (error: unknown) => {
    console.error(error instanceof Error ? error.message : error);
    process.exit(1);
  });
}

/** Resolves at Ctrl-C. The handlers stay, because npm passes on a second copy of the terminal's signal. */
export function interruption(): Promise<unknown> {
  return new Promise((resolve) => process.on('SIGINT', resolve).on('SIGHUP', resolve));
}
