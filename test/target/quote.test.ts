import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { quote, type Script, sh } from '../../src/target/quote';
import { findProgram } from '../lab/processes';

// Were quoting to fail, the worst that these pieces could spell is a harmless echo.
const SPECIAL = [
  ...'\'"\\$`!*?[]{}()~#;&|=%-,: \t\n\r\x01\x1e\x7f',
  "'\\''",
  '$(echo x)',
  '`echo x`',
  '${x}',
  '$&',
  '\\\n',
];
const word = fc.string({ unit: fc.constantFrom(...SPECIAL, ...'aZ0é語😀'), maxLength: 12 });
const words = fc.array(word, { minLength: 1, maxLength: 60, size: 'max' });

describe.skipIf(process.platform === 'win32').each(['sh', 'bash'].filter(findProgram))(
  'a real %s',
  (shell) => {
    const printedBy = ({ text }: Script) =>
      execFileSync(shell, { input: text, encoding: 'utf8' }).split('\0').slice(0, -1);

    test('reads each value as one word, unchanged, however deep it is nested in `sh -c`', () => {
      fc.assert(
        fc.property(words, fc.nat(3), (values, depth) => {
          let script = sh`printf '%s\0' ${values}`;
          for (let level = 0; level < depth; level++) script = sh`${shell} -c ${script.text}`;
          expect(printedBy(script)).toEqual(values);
        }),
        { seed: 5, numRuns: 100 },
      );
    });

    test('takes no value for an assignment, and the template for what it says', () => {
      expect(printedBy(sh`${'a=b'} 2>/dev/null; printf '%s\0' $? "\${a:-unset}"`)).toEqual(['127', 'unset']);
    });
  },
);

test('a NUL, which no shell can carry, is refused', () => {
  expect(() => quote('a\0b')).toThrow('NUL');
});
