// Calls whose answer depends on a setting, so that no index can hold them, and the same without that.
import type { Node } from 'libpg-query';
import { all, as, nameIn, parseExpression, printExpression, stringIn, transform } from '../../sql/expression';
import type { TextEdit } from '../../sql/rewrite';
import { quoteLiteral } from '../../sql/tokens';
import type { WrittenStatement } from '../../sql/written';
import type { Catalogue } from '../catalogue';

type Spell = (node: Node) => string | undefined;

/** `concat` takes NULL for an empty string, and `||` does not. */
function steadied(node: Node, spell: Spell, catalogue: Catalogue): string | undefined {
  const { funcname, args = [] } = as('FuncCall', node) ?? {};
  const [name, texts] = [nameIn(funcname), args.map(spell)];
  const language = catalogue.settings.default_text_search_config?.value.replace(/^pg_catalog\./, '');
  if (texts.includes(undefined)) return undefined;
  if (name === 'to_tsvector' && args.length === 1 && language)
    return `to_tsvector(${quoteLiteral(language)}, ${texts[0]})`;
  if (name !== 'concat') return undefined;
  return `(${args.map((arg, at) => (stringIn(arg) === undefined ? `coalesce(${texts[at]}, '')` : texts[at])).join(' || ')})`;
}

/** Undefined where the tree has no such call. */
export function steadiedKey(key: Node, catalogue: Catalogue): Node | undefined {
  let changes = 0;
  const tree = transform(key, (node) => {
    const text = steadied(node, printExpression, catalogue);
    const steady = text && parseExpression(text);
    changes += steady ? 1 : 0;
    return steady || node;
  });
  return changes === 1 ? tree : undefined;
}

/** For the calls that take one of these columns. */
export function steadyingEdits(
  statement: WrittenStatement,
  columns: readonly string[],
  catalogue: Catalogue,
): (TextEdit | undefined)[] {
  return all('FuncCall', statement.root).flatMap((FuncCall) => {
    const takesColumn = all('ColumnRef', FuncCall).some(({ fields }) => columns.includes(nameIn(fields)));
    const text = takesColumn && steadied({ FuncCall }, (node) => statement.textOf(node), catalogue);
    return text ? [statement.replace({ FuncCall }, text)] : [];
  });
}
