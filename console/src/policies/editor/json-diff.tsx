import { unifiedMergeView } from '@codemirror/merge';
import { EditorState } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { useEffect, useRef } from 'react';
import { exactValueOf, pretty } from '../../ui/json';
import { basics } from './basics';

/** So that a change of layout is not shown as a change. */
function laidOut(text: string): string {
  const value = exactValueOf(text);
  return value === undefined ? text : pretty(value);
}

export function JsonDiff({ before, after }: { before: string; after: string }) {
  const parent = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const view = new EditorView({
      parent: parent.current ?? undefined,
      doc: laidOut(after),
      extensions: [
        basics('The changes to the JSON'),
        EditorState.readOnly.of(true),
        unifiedMergeView({ original: laidOut(before), mergeControls: false, collapseUnchanged: { margin: 3 } }),
      ],
    });
    return () => view.destroy();
  }, [before, after]);
  return <div ref={parent} />;
}
