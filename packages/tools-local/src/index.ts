export { fileTools } from "./files.ts";
export { folderListing } from "./folder-listing.ts";
export { httpFetchTool, webAddress } from "./http-fetch.ts";
export { createPdfReader, type ParsedPdf, type PdfReader } from "./pdf-reader.ts";
export { createTrust, type Trust, type WorkspaceMarks } from "./trust.ts";
export type { SearchSettings } from "./web-search/providers.ts";
export { webSearchTools } from "./web-search/tool.ts";
export type { Workspace, WorkspaceFile, WorkspaceFolder } from "./workspace.ts";
