import type { IntentRoute } from './route.js';

/** Routes by their folded segments. A search follows the path, so its cost does not grow with their number. */
export class RouteTree {
  private readonly routes: IntentRoute[] = [];
  /** A segment with placeholders is filed under its fixed start and end, with a slash between them. */
  private readonly branches = new Map<string, RouteTree>();
  /** The lengths that those starts and ends have. */
  private readonly cuts: [start: number, end: number][] = [];

  add(route: IntentRoute, depth = 0): void {
    const template = route.folded[depth];
    if (!template) {
      this.routes.push(route);
      return;
    }
    const [start = '', ...rest] = template;
    const end = rest.at(-1);
    if (end !== undefined && !this.cuts.some(([a, b]) => a === start.length && b === end.length)) {
      this.cuts.push([start.length, end.length]);
    }
    const key = end === undefined ? start : `${start}/${end}`;
    this.branches.getOrInsertComputed(key, () => new RouteTree()).add(route, depth + 1);
  }

  /** The routes that the segments may fit. What stands between two placeholders is not compared here. */
  search(segments: string[], depth = 0, found: IntentRoute[] = []): IntentRoute[] {
    const segment = segments[depth];
    if (segment === undefined) {
      for (const route of this.routes) found.push(route);
      return found;
    }
    this.branches.get(segment)?.search(segments, depth + 1, found);
    for (const [start, end] of this.cuts) {
      if (start + end >= segment.length) continue;
      const key = `${segment.slice(0, start)}/${segment.slice(segment.length - end)}`;
      this.branches.get(key)?.search(segments, depth + 1, found);
    }
    return found;
  }
}
