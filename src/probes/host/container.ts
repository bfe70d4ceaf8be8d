// A container is measured from its host where possible. What only the container can tell is asked inside.
import type { Context } from '../probe';

/** The same context, with its shell in the container that the user named, if there is one. */
export function insideContainer<Options>(context: Context<Options>): Context<Options> {
  const { target } = context;
  return {
    ...context,
    target: { ...target, host: () => target.host().then((host) => host.container ?? host) },
  };
}
