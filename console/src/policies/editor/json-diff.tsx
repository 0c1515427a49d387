import { unifiedMergeView } from '@codemirror/merge';
import { EditorState } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { useEffect, useRef } from 'react';
import { laidOut } from '../../ui/json';
import { basics } from './basics';

/** Both sides are laid out alike, so that a change of layout is not shown as a change. */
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
