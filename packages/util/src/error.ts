import type { ErrorCode } from "./codes.ts";

/**
 * Every error that Didactyl throws on purpose. Branch on `code`; `message` is for people and may change.
 *
 * @example
 * if (error instanceof DidactylError && error.code === "no_relay") retryLater();
 */
export class DidactylError extends Error {
  override readonly name = "DidactylError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** A program can end up with two versions of this package. `instanceof` accepts the errors of both. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === "DidactylError";
  }
}

/**
 * The message of anything that was thrown.
 *
 * @example
 * save().catch((error) => console.warn(messageOf(error)));
 */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * The code of anything that was thrown, if it is one of our errors.
 *
 * @example
 * if (codeOf(error) === "no_relay") retryLater();
 */
export function codeOf(error: unknown): ErrorCode | undefined {
  return error instanceof DidactylError ? error.code : undefined;
}
