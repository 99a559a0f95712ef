// The part of skills' states and page watches that an agent always has. The rest is loaded when it is first needed.
import type { Host } from "@didactyl/nostr";
import { messageOf } from "@didactyl/util";
import { lazily } from "../lazily.ts";
import type { Pipeline } from "../runs/pipeline.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { Extras, ExtrasParts } from "./extras.ts";

export interface ExtrasOnDemand {
  load(): Promise<Extras>;
  /** The pipeline, with what comes ahead of a firing: its event is made readable, or its skill's page is looked at. */
  watching(pipeline: Pipeline, toolbox: Toolbox): Pipeline;
  /** Call when the skills change, and when this runtime becomes the active one. */
  sync(): void;
}

export function createExtrasOnDemand(parts: ExtrasParts & { host: Host }): ExtrasOnDemand {
  const { network, host, skills } = parts;
  const load = lazily(async () => (await import("./extras.ts")).createExtras(parts));
  let before = skills.peek().listed;
  return {
    load,
    watching: (pipeline, toolbox) => async (run, signal) => {
      const { firing } = run;
      if (firing?.event && !run.plan) await (await import("./payload.ts")).addReadable(host, run, firing.event, signal);
      const skill = skills.peek().adopted.find(({ address }) => address === firing?.address);
      if (!skill?.watch || firing?.type !== "cron") return pipeline(run, signal);
      await toolbox.load();
      return (await load()).watch.run(run, skill, skill.watch, { registry: toolbox.registry, pipeline, signal });
    },
    sync() {
      const { listed, adopted } = skills.peek();
      const gone = before.filter((address) => !listed.includes(address));
      before = listed;
      const mayHaveLeft = gone.length > 0 && parts.records.names("didactyl/skill/").length > 0;
      if (!mayHaveLeft && !adopted.some(({ watch }) => watch)) return;
      load()
        .then((extras) => extras.sync(gone))
        .catch((error) => network.stopping.aborted || network.warn("skill", messageOf(error)));
    },
  };
}
