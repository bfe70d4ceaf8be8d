// An editor whose one target, "staging", is the guest as a user with sudo.
import { type Editor, type EditorOptions, startEditor } from './editor';
import { type Guest, startGuest } from './guest';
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
  const { folder, remove } = await folderWith(files);
  const starting = [startGuest(), startEditor({ ...options, folder })] as const;
  const stop = async () => {
    await Promise.allSettled(starting.map(async (part) => (await part).stop()));
    await remove();
  };
  try {
    const [guest, editor] = await Promise.all(starting);
    const ui = workbenchOf(editor);
    await ui.configure({ 'pgplumb.targets': [{ ...guest.target('admin'), name: 'staging' }] });
    return { guest, editor, ui, folder, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
