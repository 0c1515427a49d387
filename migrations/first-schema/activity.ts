export const ACTIVITY = '';
