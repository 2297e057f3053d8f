/** SHA-256, in hex, of some JSON values. */
export function digest(...values: unknown[]): string {
  return new Bun.CryptoHasher("sha256").update(JSON.stringify(values)).digest("hex");
}

/** Unique, and safe in a file or variable name. It sorts by the clock, which no verdict may depend on. */
export function newId(): string {
  return Bun.randomUUIDv7().replaceAll("-", "");
}
