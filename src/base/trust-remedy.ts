/** Both ways to give a project's files standing, as a clause: to pin them, or to name their hash. */
export const HOW_TO_TRUST =
  "run `paddock trust` in the project, and accept what it shows or give its hash to --trust";

export const TRUST_REMEDY = `To trust the project's files, ${HOW_TO_TRUST}.`;
