// All that the pack loads on first use.
export { readAttachments } from "./attachments.ts";
export { blobStore } from "./blobs.ts";
export { download } from "./download.ts";
export { head, list, remove } from "./manage.ts";
export { upload } from "./upload.ts";
