import { nameFor } from "@didactyl/skills";

/**
 * How the names of a skill's records and rows begin. The kind is left out of its address, so that a skill keeps them
 * when it is made public or private.
 */
export const keptUnder = (address: string): string => `didactyl/skill/${nameFor(address.replace(/^\d+:/, ""))}/`;
