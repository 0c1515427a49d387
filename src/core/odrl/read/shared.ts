import type { GraphNode } from './graph.js';
import type { Report } from './report.js';

/** Reads each node once, however often it is referred to, and counts its size at every use. */
export class Shared<Result> {
  private readonly results = new Map<GraphNode, { result: Result; parts: number }>();

  constructor(private readonly report: Report) {}

  get(node: GraphNode, read: () => Result): Result {
    const known = this.results.get(node);
    if (known) {
      this.report.spend(node, known.parts);
      return known.result;
    }
    const before = this.report.parts;
    const result = read();
    this.report.spend(node, 1);
    this.results.set(node, { result, parts: this.report.parts - before });
    return result;
  }
}
