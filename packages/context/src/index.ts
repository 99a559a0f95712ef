export { type Assembled, type Assembly, assemble, type Resolution, type Template } from "./assemble.ts";
export { toMarkdown } from "./markdown.ts";
export { variablesIn } from "./template.ts";
