// A record may come from anywhere, and a terminal obeys what it prints.

/* eslint-disable no-control-regex -- finding control characters is this file's job */
const COLOUR_CODES = /\u001b\[[0-9;]*m/g;
/** All controls but tab and newline, and the marks that reorder text on screen. */
const CONTROLS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

export function printable(text: string): string {
  return text.replace(COLOUR_CODES, '').replace(CONTROLS, '');
}

/** The same data with every string printable, so that no renderer can miss a field. */
export function printableCopy<Data>(data: Data): Data {
  const clean = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? printable(value) : value;
  return JSON.parse(JSON.stringify(data, clean)) as Data;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}
