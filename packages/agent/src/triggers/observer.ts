import type { Skills } from "@didactyl/skills";
import { createListeners, memoryStorage } from "@didactyl/util";
import { firingId } from "./firings.ts";
import type { TriggerLimits } from "./limits.ts";
import { createWatchers, type WatcherParts } from "./watchers.ts";

/** Tells the id of each firing as it falls due, and fires nothing. Returns a function that stops it. */
export type ObserveTriggers = (onDue: (id: string) => void) => () => void;

interface Parts extends Omit<WatcherParts, "fire" | "reportSkipped"> {
  skills: Skills;
}

/** For a runtime that stands by. It keeps no marks, as the triggers are another runtime's to fire. */
export function createTriggerObserver({ network, skills, ...parts }: Parts, limits?: TriggerLimits): ObserveTriggers {
  const changed = createListeners();
  skills.onChange(changed.emit);
  return (onDue) => {
    const { watch } = createWatchers(
      {
        ...parts,
        network: { ...network, storage: memoryStorage() },
        async fire(skill, cause) {
          onDue(firingId(skill, cause));
          return { run: "" };
        },
        reportSkipped() {},
      },
      limits,
    );
    let observing = new AbortController();
    function observe(): void {
      observing.abort();
      observing = new AbortController();
      for (const skill of skills.peek().adopted) {
        for (const trigger of skill.triggers) {
          let mark = trigger.type === "at" ? 0 : network.clock.now();
          function setMark(ms: number): Record<string, never> {
            mark = ms;
            return {};
          }
          const watched = { skill: () => skill, mark: () => mark, setMark, report() {}, ended: observing.signal };
          watch(watched, trigger).catch(() => {});
        }
      }
    }
    observe();
    const stopListening = changed.add(observe);
    return () => {
      stopListening();
      observing.abort();
    };
  };
}
