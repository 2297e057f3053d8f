/** An error with one of GitHub's types, which it puts beside the message. */
export class TypedError extends Error {
  constructor(type, message) {
    super(message);
    this.type = type;
  }
}

export function found(value, what) {
  if (value) return value;
  throw new TypedError("NOT_FOUND", `Could not resolve to ${what}.`);
}

export function errorJson(error) {
  const { message, path, locations, originalError = error } = error;
  return { type: originalError.type, path, locations, message, extensions: originalError.extensions };
}
