// How a person is named in the readable form. Anyone can take any name, so the name comes with what only we can say:
// whether the admin follows this key, and whether the name passes for that of someone whom the admin does follow.
import { union } from "@didactyl/util";
import { handlesOf } from "./handles.ts";
import type { LookUp, ReadingHost } from "./host.ts";
import { plainName, skeletonOf } from "./plain.ts";
import { profilesOf } from "./profiles.ts";

const NAME_LENGTH = 26;
const MAX_COMPARED = 5000;

export interface Named {
  /** Empty if they have none. */
  name: string;
  handle: string;
  standing: "the admin" | "you, the agent" | "followed" | "not followed";
  /** A warning, if the name passes for another's. */
  namesake?: string;
}

export async function namePeople(
  host: ReadingHost,
  pubkeys: string[],
  options: { signal?: AbortSignal; lookUp?: LookUp },
): Promise<Map<string, Named>> {
  const profiles = profilesOf(host);
  const follows = host.directory.follows();
  const keys = union(pubkeys);
  const isOurs = (key: string): boolean => key === host.pubkey || host.isAdmin(key);
  const namesOf = (key: string): string[] => {
    const { display_name = "", name = "" } = profiles.get(key) ?? {};
    return [display_name, name].filter((each) => plainName(each, NAME_LENGTH));
  };
  // Both as written and as shown, since a long name is cut.
  const skeletonsOf = (key: string): string[] =>
    union(namesOf(key).flatMap((name) => [name, plainName(name, NAME_LENGTH)].map(skeletonOf)));

  await profiles.load(keys, options);
  const known = union([host.admin() ?? host.pubkey, host.pubkey], [...follows]).slice(0, MAX_COMPARED);
  const hasStranger = keys.some((key) => !follows.has(key) && !isOurs(key) && namesOf(key).length > 0);
  if (hasStranger) await profiles.load(known, options);
  const bearers = new Map<string, string[]>();
  for (const key of union(known, keys)) {
    for (const skeleton of skeletonsOf(key)) bearers.set(skeleton, [...(bearers.get(skeleton) ?? []).slice(0, 2), key]);
  }

  function namesakeOf(key: string): string | undefined {
    const others = skeletonsOf(key).flatMap((skeleton) => bearers.get(skeleton)?.filter((each) => each !== key) ?? []);
    if (isOurs(key) || others.length === 0) return undefined;
    if (others.some(isOurs)) return `namesake of ${others.some(host.isAdmin) ? "the admin" : "the agent"}`;
    const isFollowed = others.some((each) => follows.has(each));
    if (follows.has(key)) return isFollowed ? "shares a name" : undefined;
    return isFollowed ? "namesake of a follow" : "shares a name";
  }

  function standingOf(key: string): Named["standing"] {
    if (host.isAdmin(key)) return "the admin";
    if (key === host.pubkey) return "you, the agent";
    return follows.has(key) ? "followed" : "not followed";
  }

  const handles = await handlesOf(host).give(keys.map((pubkey) => ({ pubkey })));
  return new Map(
    keys.map((key, at) => {
      const name = plainName(namesOf(key)[0] ?? "", NAME_LENGTH);
      return [key, { name, handle: handles[at] ?? "", standing: standingOf(key), namesake: namesakeOf(key) }];
    }),
  );
}
