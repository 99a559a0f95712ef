// The first release had these here.
export {
  /** @deprecated Import it from `@didactyl/util`. */
  DidactylError,
} from "@didactyl/util";
