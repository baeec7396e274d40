/** What a staged turn's writes land on. Config chooses one, the stage stores it and the log reports it. */
export const LAYER_KINDS = ["overlay", "copy"] as const;
export type LayerKind = (typeof LAYER_KINDS)[number];
