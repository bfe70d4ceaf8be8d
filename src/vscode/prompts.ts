// A run's questions, as modal dialogs, and its secrets, in SecretStorage.
import * as vscode from 'vscode';
import type { Prompts, Question } from '../target/prompts';
import { unlinked } from '../workspace/plain-text';
import { confirm, inform } from './notify';

const PASSWORD_PREFIX = 'password:';

const CONSENT: Record<Question['kind'], string> = {
  tracing: 'Allow Tracing',
  sudo: 'Use sudo',
  production: 'Run on Production',
  'host-key': 'Trust This Host',
};

/** `typedPassword` is the database's, where the user has just given it as part of a connection string. */
export function editorPrompts(secrets: vscode.SecretStorage, typedPassword?: string): Prompts {
  return {
    confirm: ({ kind, message, detail }) => confirm(message, detail, CONSENT[kind]),

    async secret({ key, prompt, retry, once }) {
      const storageKey = PASSWORD_PREFIX + key;
      if (retry) await secrets.delete(storageKey);
      else if (typedPassword && key.startsWith('postgres:')) await secrets.store(storageKey, typedPassword);
      const kept = retry || once ? undefined : await secrets.get(storageKey);
      if (kept !== undefined) return kept;

      const answer = await vscode.window.showInputBox({
        title: retry ? 'That was refused. Try again' : 'pgplumb',
        prompt: unlinked(prompt),
        password: true,
        ignoreFocusOut: true,
      });
      if (answer !== undefined && !once) await secrets.store(storageKey, answer);
      return answer;
    },
  };
}

export async function forgetPasswords(secrets: vscode.SecretStorage): Promise<void> {
  const keys = (await secrets.keys()).filter((key) => key.startsWith(PASSWORD_PREFIX));
  for (const key of keys) await secrets.delete(key);
  void inform(keys.length === 0 ? 'No passwords were saved.' : 'The saved passwords are forgotten.');
}
