/** Keys sort by their bytes, which is quick and the same on every server. */
export const ID = 'text COLLATE "C"';
