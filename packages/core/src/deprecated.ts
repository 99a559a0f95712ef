// The first release had these here.
export {
  /** @deprecated Import it from `@didactyl/util`. */
  abortable,
  /** @deprecated Import it from `@didactyl/util`. */
  type Clock,
  /** @deprecated Import it from `@didactyl/util`. */
  DidactylError,
  /** @deprecated Import it from `@didactyl/util`. */
  messageOf,
} from "@didactyl/util";
