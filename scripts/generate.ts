// npm run generate
import { writeFileSync } from 'node:fs';
import { installedFile } from '../src/installation';
import { generatedFiles } from './generated-files';

void generatedFiles().then((files) => {
  for (const [file, text] of Object.entries(files)) writeFileSync(installedFile(file), text);
});
