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

  /** This package and `signer-interface` import no sibling, so each defines the class. `instanceof` accepts both. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === "DidactylError";
  }
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of anything that was thrown, if it is one of our errors. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof DidactylError ? error.code : undefined;
}
