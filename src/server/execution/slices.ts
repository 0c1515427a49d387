/** JSON of this length takes a few milliseconds at worst. */
const SMALL = 8 * 1024;

/** Whether to read this text or these bytes on the main thread, with `inSlice`, and not on a worker thread. */
export const isSmall = ({ length }: { length: number }): boolean => length <= SMALL;
