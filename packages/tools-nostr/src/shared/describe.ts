// How the arguments that name people and events are shown in an approval question.
import type { DescribedValue } from "@didactyl/core";
import type { Finder } from "../lookup/finder.ts";
import { type EventReference, parseEventReference } from "./references.ts";

export function describeEvent(label: string, reference: EventReference, finder?: Finder): DescribedValue {
  return { label, event: reference, known: "id" in reference ? finder?.recent(reference.id) : undefined };
}

/** `tags` must be in their normal form, with keys and ids in hex. Every field of every tag is shown. */
export function describeTags(label: string, tags: string[][], finder?: Finder): DescribedValue[] {
  return tags.flatMap(([name = "", value = "", ...rest]): DescribedValue[] => {
    const more = rest.filter(Boolean).map((field) => ({ label: "With", value: field }));
    if (/^p$/i.test(name)) return [{ label: `${label} a person`, person: value }, ...more];
    if (/^[eaq]$/i.test(name)) return [describeEvent(`${label} a post`, parseEventReference(value), finder), ...more];
    if (name === "t") return [{ label: `${label} a hashtag`, value }, ...more];
    return [{ label: `${label} an item of the type`, value: name }, { label: "With", value }, ...more];
  });
}
