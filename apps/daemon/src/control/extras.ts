// What a daemon tells its commands besides the `Agent` interface. Both ends are here, so that they stay in step.
import type { RemoteAgent, ServeOptions } from "@didactyl/agent/remote";
import * as z from "zod";
import type { CallJudge } from "../mcp/judge.ts";

const factsSchema = z.object({ pid: z.int(), port: z.int().optional(), storageError: z.string().optional() });
export type DaemonFacts = z.output<typeof factsSchema>;

export interface Extras {
  facts(): DaemonFacts;
  judge: CallJudge;
}

export function servedExtras({ facts, judge }: Extras): ServeOptions {
  return {
    app: facts,
    methods: {
      judgedTools: judge.judgedTools,
      onlyReads: (name, input) => judge.onlyReads(z.string().parse(name), z.looseObject({}).parse(input)),
    },
  };
}

export function extrasOf(daemon: RemoteAgent): Extras {
  return {
    facts: () => factsSchema.parse(daemon.app()),
    judge: {
      judgedTools: async () => z.array(z.string()).parse(await daemon.invoke("judgedTools")),
      onlyReads: async (name, input) => z.boolean().parse(await daemon.invoke("onlyReads", name, input)),
    },
  };
}
