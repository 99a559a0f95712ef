export type { BlossomOptions, Workspace } from "./options.ts";
export { blossomTools } from "./pack.ts";
