import { statfsSync } from "node:fs";
import type { AgentStatus } from "@didactyl/agent";

/**
 * Adds a `storageError` if the folder's disk has no room. The agent learns of that only at its next write, which never
 * comes if the embedded relay cannot store the message that would cause it.
 */
export function withDiskFault(status: AgentStatus, folder: string): AgentStatus {
  try {
    // Some file systems report no size at all.
    const { blocks, bavail } = statfsSync(folder);
    return blocks > 0 && bavail === 0
      ? { ...status, storageError: status.storageError ?? "The disk is full." }
      : status;
  } catch {
    return status;
  }
}
