/** What usage can be summed by. */
export const GROUPINGS = ["day", "project", "agent", "model"] as const;
export type Grouping = (typeof GROUPINGS)[number];
