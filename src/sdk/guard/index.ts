export { keepRawBody } from './body.js';
export { admissionOf, Guard } from './guard.js';
export type { Admission, Facts, GuardOptions, McpOptions, ResourceMetadata, RouteOptions } from './types.js';
