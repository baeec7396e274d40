/** What usage can be summed by. */
export const GROUPINGS = ["day", "project", "agent", "model", "person"] as const;
export type Grouping = (typeof GROUPINGS)[number];
