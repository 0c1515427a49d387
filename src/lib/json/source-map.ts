import { type Node, parseTree } from 'jsonc-parser';
import { stepsOf } from './pointer.js';

export interface Position {
  line: number;
  column: number;
}

export interface TextRange {
  offset: number;
  length: number;
}

/** Finds places in a JSON text. Its indexes are built on first use, so a document without findings pays nothing. */
export class SourceMap {
  private tree?: Node;
  private lineStarts?: number[];
  private readonly members = new Map<Node, Map<unknown, Node | undefined>>();

  constructor(private readonly text: string) {}

  positionAt(offset: number): Position {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    let [low, high] = [0, this.lineStarts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (this.lineStarts[low] ?? 0) + 1 };
  }

  /** A member is located at its key. */
  locate(pointer: string): Position | undefined {
    const node = this.find(pointer);
    return node && this.positionAt(node.parent?.type === 'property' ? node.parent.offset : node.offset);
  }

  spanOf(pointer: string): TextRange | undefined {
    return this.find(pointer);
  }

  private find(pointer: string): Node | undefined {
    let node = (this.tree ??= parseTree(this.text));
    for (const step of stepsOf(pointer)) {
      node = node?.type === 'object' ? this.membersOf(node).get(step) : node?.children?.[Number(step)];
    }
    return node;
  }

  private membersOf(object: Node): Map<unknown, Node | undefined> {
    return this.members.getOrInsertComputed(
      object,
      () => new Map(object.children?.map(({ children }) => [children?.[0]?.value, children?.[1]])),
    );
  }
}
