import { readOnlySigner } from "@didactyl/signer-interface/read-only";
import type { Access } from "../access.ts";

export async function withPublicKey(text: string): Promise<Access> {
  const signer = readOnlySigner(text);
  return { signer, pubkey: await signer.getPublicKey(), lock: { by: "nothing" } };
}
