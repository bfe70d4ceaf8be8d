// Visits every string of some data. A field that the shape does not name is unknown, with all that it holds.
import * as z from 'zod';
import { isObject } from '../objects';
import { investigationSchema } from '../record/investigation';
import type { Kind, Visit } from './kinds';
import { wordsOf } from './kinds';
import { kindNamedBy } from './names';

export type Fields = Record<string, unknown>;

/** An array has the shape of its items. A function maps an object whose fields depend on one another. */
export type Shape = Kind | { [key: string]: Shape } | ((fields: Fields, visit: Visit) => Fields);

const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;

/** The record's enums, as `key=value`. They are nobody's data, and the record would not open without them. */
function choicesIn(schema: unknown, key = ''): string[] {
  if (Array.isArray(schema)) return schema.flatMap((item) => choicesIn(item, key));
  if (!isObject(schema)) return [];
  const { properties = {}, items, anyOf, oneOf, enum: choices = [], const: only = [] } = schema;
  return [
    ...[choices, only].flat().map((choice) => `${key}=${String(choice)}`),
    ...choicesIn([items, anyOf, oneOf], key),
    ...Object.entries(properties as Fields).flatMap(([name, inner]) => choicesIn(inner, name)),
  ];
}

let choices: Set<string> | undefined;

function isStructural(key: string, text: string): boolean {
  choices ??= new Set(choicesIn(z.toJSONSchema(investigationSchema)));
  return choices.has(`${key}=${text}`) || (key.endsWith('At') && TIME.test(text));
}

export function mapStrings(value: unknown, shape: Shape, visit: Visit, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, shape, visit, key));
  if (typeof value === 'string') {
    return isStructural(key, value) ? value : visit(value, typeof shape === 'string' ? shape : 'unknown');
  }
  return isObject(value) ? mapFields(value, shape, visit) : value;
}

export function mapFields(fields: Fields, shape: Shape, visit: Visit): Fields {
  if (typeof shape === 'function') return shape(fields, visit);
  const known = new Map(typeof shape === 'object' ? Object.entries(shape) : []);
  const entries = Object.entries(fields).map(([key, value]): [string, unknown] => {
    const inner = known.get(key) ?? kindNamedBy(wordsOf(key)) ?? 'unknown';
    return [key, mapStrings(value, inner, visit, key)];
  });
  return Object.fromEntries(entries);
}
