// What EXPLAIN says, in its raw JSON and in a stored plan's details. Extensions and new versions add keys.
import { type Kind, kindByLabel, type Visit } from './kinds';
import { GAP } from './terms';
import type { Fields } from './walk';

/** Their values are PostgreSQL's own words, or figures and planner settings put into words. */
const OWN_WORDS =
  /^(?:Node Type|Parent Relationship|Strategy|Partial Mode|Operation|Command|Join Type|Scan Direction|Sort Methods?(?: Used)?|Sort Space Type|Cache Mode|Conflict Resolution|Storage|Format|Sampling Method|Custom Plan Provider|Inner Unique|Single Copy|Disabled|Workers|JIT|Planning|Serialization|Settings|[\w-]+ Groups)$/;
const EXPRESSION =
  /^(?!Rows Removed).*\b(?:Cond|Filter|Keys?|Output|Call|Parameters|Order By|Window|Sampling|Seed|Sets)$/;
const IDENTIFIERS = /^(?:Schema|Alias|Relations?|(?:[\w ]+ Name)|Conflict Arbiter Indexes|Target Tables)$/;
const FIGURE = /^-?[\d.,]+(?: ?[a-zµ]{1,5})?$/i;
const LABEL = /^[A-Z][\w /-]{0,60}$/;

export function kindInExplain(key: string, parent = ''): Kind {
  if (OWN_WORDS.test(key) || parent === 'Settings') return 'tool';
  if (EXPRESSION.test(key)) return 'sql';
  return kindByLabel(key) ?? (IDENTIFIERS.test(key) ? 'identifier' : 'unknown');
}

export function mapDetail(detail: Fields, visit: Visit): Fields {
  const [label, value] = [String(detail.label), String(detail.value)];
  const kind = kindInExplain(label);
  if (kind === 'unknown' && LABEL.test(label) && FIGURE.test(value)) return { label, value };
  // A line of a text plan that has no value may be the middle of a string.
  const isLabel = LABEL.test(label) && (kind !== 'unknown' || value !== 'true');
  return { label: isLabel ? label : GAP, value: visit(value, kind) };
}
