import type { IncomingMessage } from "node:http";
import { DidactylError } from "@didactyl/util";

export const BODY_TOO_LARGE = "body_too_large";

/** A request's body. Past `maxBytes` it keeps no more and rejects, which the server answers with 413. */
export function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => reject(new DidactylError(BODY_TOO_LARGE, `Send at most ${maxBytes} bytes.`));
    if (Number(request.headers["content-length"]) > maxBytes) return refuse();
    const chunks: Buffer[] = [];
    let size = 0;
    // Not `for await`: leaving that loop early destroys the socket before the answer is sent.
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > maxBytes) refuse();
      else chunks.push(chunk);
    });
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", reject);
  });
}
