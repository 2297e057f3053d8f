/** Finer than GitHub's whole seconds, because a test makes several changes within one. */
export const now = () => new Date().toISOString();
