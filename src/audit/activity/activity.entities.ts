export const ACTIVITY_ENTITIES = [];
