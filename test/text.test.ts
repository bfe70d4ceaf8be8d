import { expect, test } from 'vitest';
import { decodeText, readText } from '../src/text';

const TEXT = "SELECT 'é😀';\n";
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.each([
  ['UTF-8 with a BOM', Buffer.from(`\uFEFF${TEXT}`)],
  ['UTF-16 LE', utf16(`\uFEFF${TEXT}`)],
  ['UTF-16 BE', utf16(`\uFEFF${TEXT}`).swap16()],
  ['UTF-16 LE with no BOM', utf16(TEXT)],
  ['UTF-16 BE with no BOM', utf16(TEXT).swap16()],
])('%s is read', (_name, bytes) => {
  expect(decodeText(bytes)).toBe(TEXT);
});

test('a legacy encoding is refused at its line, not guessed', () => {
  expect(() => decodeText(Buffer.from("SELECT 1;\nSELECT 'é'", 'latin1'), 'old.sql')).toThrow(
    'old.sql is not valid UTF-8 at line 2',
  );
});

test('a missing file, a folder and a file past the limit each name the cause', async () => {
  await expect(readText('nowhere.sql', 100)).rejects.toThrow('no such file');
  await expect(readText(__dirname, 100)).rejects.toThrow('it is a folder');
  await expect(readText(__filename, 100)).rejects.toThrow('larger than the limit of 100 B');
});
