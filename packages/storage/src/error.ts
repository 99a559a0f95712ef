/** Every error that Didactyl throws on purpose. Branch on `code`; `message` is for people and may change. */
export class DidactylError extends Error {
  override readonly name = "DidactylError";

  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** This package and `core` import no sibling, so each defines the class. `instanceof` accepts both. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === "DidactylError";
  }
}
