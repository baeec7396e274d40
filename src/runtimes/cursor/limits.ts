export const CURSOR_LIMITS = {
  /** Linux takes no argument of 128 KiB. A longer prompt goes in a file. */
  promptArgumentBytes: 120 * 1024,
};
