import type { ToolPack } from "@didactyl/agent";
import { actionOf, parseArguments, type Tool } from "@didactyl/core";

/**
 * `agent.call` passes the gate as the admin's own command, so a call from `didactyl mcp` to a tool that only often
 * reads is judged first. That takes the tool's code, so it happens where the agent runs.
 */
export interface CallJudge {
  /** The names of the tools whose calls can be judged. */
  judgedTools(): Promise<string[]>;
  /** Whether the call changes nothing and reaches no other host. False for a tool that is not judged. */
  onlyReads(name: string, input: object): Promise<boolean>;
}

/** Gives a judge of these packs' tools. It learns of them when the agent opens the `packs` that come with it. */
export function judgedPacks(given: ToolPack[]): { packs: ToolPack[]; judge: CallJudge } {
  const tools = new Map<string, Tool>();
  return {
    packs: given.map((pack) => async (host) => {
      const set = await pack(host);
      for (const tool of set.tools) tools.set(tool.name, tool);
      return set;
    }),
    judge: {
      judgedTools: async () => [...tools.keys()],
      async onlyReads(name, input) {
        const tool = tools.get(name);
        if (!tool) return false;
        const action = await actionOf(tool, parseArguments(tool, JSON.stringify(input)));
        return action.effect === "none" && !action.reaches?.length && !action.confirm;
      },
    },
  };
}
