export type { BlossomOptions, OpenFile, Workspace } from "./options.ts";
export { blossomTools } from "./pack.ts";
