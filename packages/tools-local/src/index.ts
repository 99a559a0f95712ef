export { fileTools } from "./files.ts";
export { folderListing } from "./folder-listing.ts";
export { httpFetchTool, webAddress } from "./http-fetch.ts";
export { createTrust, type Trust, type WorkspaceMarks } from "./trust.ts";
export type { Workspace, WorkspaceFile, WorkspaceFolder } from "./workspace.ts";
