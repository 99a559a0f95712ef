import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { join } from "node:path";
import { DidactylError } from "@didactyl/util";
import { readText, writePrivate } from "../home/files.ts";
import type { Home } from "../home/home.ts";

export const tokenFile = (home: Home): string => join(home.folder, "token");

/** The secret that opens the port's guarded routes, made on first use. The file holds it alone, for `$(cat …)`. */
export function portToken(home: Home): string {
  const path = tokenFile(home);
  const stored = readText(path)?.trim();
  if (!stored) {
    const token = randomBytes(32).toString("base64url");
    writePrivate(path, `${token}\n`);
    return token;
  }
  if (/^[!-~]{16,512}$/.test(stored)) return stored;
  throw new DidactylError(
    "bad_file",
    `${path} must hold 16 to 512 ASCII characters with no spaces. Delete it to get a new token.`,
  );
}

// Digests have one length, so the comparison does not reveal the token's.
const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export function bearsToken(authorization: string | undefined, token: string): boolean {
  const given = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
  return given !== undefined && timingSafeEqual(digest(given), digest(token));
}
