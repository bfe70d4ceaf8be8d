// The words of a recorded case, as written in playbooks/cases/ID.yaml.
import * as z from 'zod';
import { questionSchema } from '../playbook/schema';

const excerptSchema = z.strictObject({
  /** The name of the evidence to quote, and which of several with that name, counting back if negative. */
  evidence: z.string(),
  run: z.int().default(0),
  /** Lines to keep on either side of a marked one. */
  context: z.int().nonnegative().default(1),
  /** Regular expressions for the lines that matter, each with its note. */
  mark: z.record(z.string(), z.string()),
});

const stageSchema = questionSchema.extend({
  step: z.string().optional(),
  /** The step's blocks to show, by the start of their title or label. All, unless given. */
  show: z.array(z.string()).optional(),
  excerpts: z.array(excerptSchema).default([]),
  /** Replaces the step's own heading, where one step is revealed in parts. */
  heading: z.string().optional(),
  takeaway: z.string().optional(),
});

export const scriptSchema = z.strictObject({
  /** Cases are offered in this order. */
  number: z.int(),
  title: z.string(),
  symptom: z.string(),
  stages: z.array(stageSchema).min(1),
  moral: z.string(),
});

export type Script = z.infer<typeof scriptSchema>;
export type StageScript = z.infer<typeof stageSchema>;
export type Excerpt = z.infer<typeof excerptSchema>;
