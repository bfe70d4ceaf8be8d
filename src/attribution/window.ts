// A window of a timeline. What lies partly inside it counts by the share that does.
import type { Span } from '../sampling/timeline';

/** Samples begin just before the workload and end just after it, and all of them belong to it. */
export const WHOLE: Span = { fromMs: -Infinity, toMs: Infinity };

/** An instant belongs to the window that it ends, so windows side by side add up to the whole. */
export function shareInside(window: Span, { fromMs, toMs }: Span): number {
  if (toMs <= fromMs) return toMs > window.fromMs && toMs <= window.toMs ? 1 : 0;
  return Math.max(0, Math.min(toMs, window.toMs) - Math.max(fromMs, window.fromMs)) / (toMs - fromMs);
}
