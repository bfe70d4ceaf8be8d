// An editor whose one target, "staging", is the guest as a user with sudo.
import { type Editor, type EditorOptions, startEditor } from './editor';
import { type Guest, startGuest } from './guest';
import { packagedExtension } from './package';
import { folderWith, type Workbench, workbenchOf } from './workbench';

export interface EditorOnGuest {
  guest: Guest;
  editor: Editor;
  ui: Workbench;
  folder: string;
  stop(): Promise<void>;
}

export async function startEditorOnGuest(
  files: Record<string, string>,
  options: Omit<EditorOptions, 'folder'> = {},
): Promise<EditorOnGuest> {
  // Others may be waiting for the guest.
  await packagedExtension();
  const { folder, remove } = await folderWith(files);
  const guest = await startGuest();
  let editor: Editor | undefined;
  const stop = async () => {
    await guest.stop();
    await editor?.stop();
    await remove();
  };
  try {
    const settings = {
      ...options.settings,
      'pgplumb.targets': [{ ...guest.target('admin'), name: 'staging' }],
    };
    editor = await startEditor({ ...options, folder, settings });
    return { guest, editor, ui: workbenchOf(editor), folder, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
