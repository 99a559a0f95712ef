// Most agents have no skill with a bundle, so this code is loaded on first use.
export { withWholeText } from "./long-text.ts";
export { createBundles } from "./store.ts";
