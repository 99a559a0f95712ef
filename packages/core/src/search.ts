// An entry of its own, so that the index and the stemmer can be loaded with the first search.
export { excerpt } from "./search/excerpt.ts";
export { createSearch, type Match, type Search, type Searchable } from "./search/search.ts";
