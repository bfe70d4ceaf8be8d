// A plan as it is stored and shown.
import { z } from 'zod';

/** UTF-16 offsets into the subject's SQL. */
export const spanSchema = z.object({ start: z.int().nonnegative(), end: z.int().nonnegative() });

const planNodeSchema = z.object({
  type: z.string(),
  /** Index of the parent in `nodes`; absent for the root. */
  parent: z.int().nonnegative().optional(),
  /** Per loop, as printed. Absent when the statement was not run. */
  rows: z.number().optional(),
  loops: z.number().optional(),
  selfMs: z.number().optional(),
  correctedSelfMs: z.number().optional(),
  /** The words of the statement behind this node; absent where the match is unsure. */
  span: spanSchema.optional(),
});

export const planSchema = z.object({
  /** In the order EXPLAIN prints them. */
  nodes: z.array(planNodeSchema),
  planningMs: z.number().optional(),
  executionMs: z.number().optional(),
});

export type Span = z.infer<typeof spanSchema>;
export type PlanNode = z.infer<typeof planNodeSchema>;
export type Plan = z.infer<typeof planSchema>;
