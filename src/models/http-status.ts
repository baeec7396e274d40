/** Under 500, but like a failure of the server they may pass, so the request is worth repeating. */
export const PASSING_STATUSES: readonly number[] = [408, 409, 429];
/** A `Response` of these may have no body. */
export const STATUSES_WITHOUT_BODY: readonly number[] = [204, 205, 304];
