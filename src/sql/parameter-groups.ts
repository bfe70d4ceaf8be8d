// Which parameters have nothing beside them that tells PostgreSQL their type. It then refuses, or guesses text.
import type {
  A_ArrayExpr,
  A_Expr,
  CaseExpr,
  FuncCall,
  InsertStmt,
  Node,
  ParamRef,
  SelectStmt,
} from 'libpg-query';
import { wordSet } from './tokens';
import { lastName, walk } from './tree';
import { isNumber, type TypeName, typesOf, type Values } from './value-types';

/** Parameters that share one type. */
export interface ParameterGroup {
  /** From 0. */
  indexes: number[];
  /** Where the first stands in the statement, in bytes. */
  location: number;
  /** Whether it stands beside something that has a type. */
  place: 'typed' | 'loose';
  candidates: TypeName[];
  hasValue: boolean;
}

export interface Typing {
  /** To start with. PostgreSQL infers those that are left open. */
  types: (TypeName | undefined)[];
  groups: ParameterGroup[];
}

interface Peers {
  nodes: (Node | undefined)[];
  place: ParameterGroup['place'];
  /** What they are without asking the server: text, a number if they look so, or either. */
  guess?: 'text' | 'number' | 'either';
}

/** Functions that take any type, and so can infer none. */
const PRINTS_ANYTHING = wordSet('concat concat_ws format count num_nulls num_nonnulls');
const BUILDS_JSON = /^(?:jsonb?_(?:build_object|build_array|agg|object_agg)|to_jsonb?)$/;
const ON_NUMBERS = wordSet('< <= > >= = <> + - * / % between');

function itemsOf(node: Node | undefined): (Node | undefined)[] {
  return node && 'List' in node ? (node.List.items ?? []) : [node];
}

function columnsOf({ valuesLists = [], targetList = [] }: SelectStmt): Peers[] {
  const targets = targetList.map((target) => ('ResTarget' in target ? target.ResTarget.val : undefined));
  const rows = valuesLists.length > 0 ? valuesLists.map(itemsOf) : [targets];
  return (rows[0] ?? []).map((_, column) => ({ nodes: rows.map((row) => row[column]), place: 'loose' }));
}

function peersIn(type: string, node: object, values: Values): Peers[] {
  if (type === 'FuncCall') {
    const { funcname, args = [] } = node as FuncCall;
    const [name = ''] = lastName(funcname);
    const guess = PRINTS_ANYTHING.has(name) ? 'text' : BUILDS_JSON.test(name) ? 'either' : undefined;
    return args.map((argument) => ({ nodes: [argument], place: 'loose', guess }));
  }
  if (type === 'A_Expr') {
    const { name, lexpr, rexpr } = node as A_Expr;
    const operands = [lexpr, ...itemsOf(rexpr)];
    if (!operands.every(isUntyped)) return [];
    const [likeliest] = typesOf(refsIn(operands).map(({ number = 0 }) => values[number - 1]));
    const guess =
      ON_NUMBERS.has(lastName(name).join().toLowerCase()) && isNumber(likeliest) ? 'number' : undefined;
    // Each has a type of its own, as a date and its days do.
    return operands.map((operand) => ({ nodes: [operand], place: 'loose', guess }));
  }
  if (type === 'CaseExpr') {
    const { args = [], defresult } = node as CaseExpr;
    const results = args.map((when) => ('CaseWhen' in when ? when.CaseWhen.result : undefined));
    return [{ nodes: [...results, defresult], place: 'loose', guess: 'number' }];
  }
  if (type === 'CoalesceExpr' || type === 'MinMaxExpr') {
    return [{ nodes: (node as FuncCall).args ?? [], place: 'loose', guess: 'number' }];
  }
  if (type === 'A_ArrayExpr') return [{ nodes: (node as A_ArrayExpr).elements ?? [], place: 'loose' }];
  return ['SelectStmt', 'larg', 'rarg'].includes(type) ? columnsOf(node) : [];
}

function refsIn(nodes: Peers['nodes']): ParamRef[] {
  return nodes.flatMap((node) => (node && 'ParamRef' in node ? [node.ParamRef] : []));
}

function isUntyped(node: Node | undefined): boolean {
  return !node || 'ParamRef' in node || ('A_Const' in node && node.A_Const.isnull === true);
}

export function typingOf(root: Node, values: Values, given: Typing['types']): Typing {
  const uses = values.map((): ParamRef[] => []);
  const peers: Peers[] = [];
  /** The columns of an INSERT give their types. */
  const typedAlready = new Set<object | undefined>();
  walk(root, (type, node) => {
    if (type === 'ParamRef') uses[((node as ParamRef).number ?? 0) - 1]?.push(node);
    if (type === 'InsertStmt') typedAlready.add(Object.values((node as InsertStmt).selectStmt ?? {})[0]);
    if (!typedAlready.has(node)) for (const each of peersIn(type, node, values)) peers.push(each);
  });

  // One that is bound but not used, as after aligning GROUP BY, still needs some type.
  const types = uses.map((used, index) => (used.length === 0 ? 'text' : given[index]));
  const groups: ParameterGroup[] = [];
  const grouped = new Set<number>();
  const addGroup = (refs: readonly ParamRef[], place: Peers['place'], guess?: Peers['guess']): void => {
    const indexes = [...new Set(refs.map(({ number = 0 }) => number - 1))].filter(
      (index) => !grouped.has(index),
    );
    if (indexes.length === 0) return;
    const own = indexes.map((index) => values[index]);
    const hasValue = own.some((value) => typeof value === 'string');
    const candidates = typesOf(own);
    groups.push({ indexes, location: refs[0]?.location ?? 0, place, candidates, hasValue });
    const number = hasValue && isNumber(candidates[0]) && guess !== 'text' ? candidates[0] : undefined;
    const guessed = guess && (number ?? (guess === 'number' ? undefined : 'text'));
    for (const index of indexes) {
      grouped.add(index);
      // Another use may tell the type.
      if (uses[index]?.length === 1) types[index] ??= guessed;
    }
  };
  for (const { nodes, place, guess } of peers.filter((each) => each.nodes.every(isUntyped))) {
    addGroup(refsIn(nodes), place, guess);
  }
  for (const used of uses) addGroup(used, 'typed');
  return { types, groups };
}
