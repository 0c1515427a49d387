import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching, indentOnInput } from '@codemirror/language';
import { lintGutter, setDiagnostics, type Diagnostic } from '@codemirror/lint';
import { EditorState } from '@codemirror/state';
import { EditorView, keymap } from '@codemirror/view';
import { useEffect, useEffectEvent, useRef } from 'react';
import { SourceMap } from '../../../../src/lib/json/source-map';
import type { Finding, Review } from '../../api/types';
import { basics } from './basics';

export type Place = Pick<Finding, 'pointer' | 'line' | 'column'>;

interface EditorProps {
  text: string;
  /** Without it, the text is read only. */
  onChange?: (text: string) => void;
  /** Findings for exactly the current text. Until they arrive, the older marks move with the edits. */
  findings?: Pick<Review, 'faults' | 'warnings'>;
  /** Selected whenever it is a new object. */
  revealed?: Place;
}

// Left to itself, Chromium gives the new text the old one's colour in a style attribute, which the page's policy forbids.
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data, isComposing }, view) {
    const { state } = view;
    if (inputType !== 'insertText' || data === null || isComposing || state.readOnly || state.selection.main.empty)
      return false;
    view.dispatch(state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
    return true;
  },
});

export function JsonEditor({ text, onChange, findings, revealed }: EditorProps) {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const readOnly = !onChange;
  const latest = useEffectEvent(() => ({ text, onChange }));

  useEffect(() => {
    const view = new EditorView({
      parent: parent.current ?? undefined,
      doc: latest().text,
      extensions: [
        basics('The policy as JSON'),
        EditorState.readOnly.of(readOnly),
        [history(), indentOnInput(), bracketMatching(), lintGutter(), typingOverSelection],
        // Tab is left unbound, so it leads out of the editor.
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged && !holds(state, latest().text)) latest().onChange?.(state.sliceDoc());
        }),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, [readOnly]);

  useEffect(() => {
    const view = editor.current;
    if (view && !holds(view.state, text))
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
  }, [text]);

  useEffect(() => {
    const view = editor.current;
    if (!view || !findings) return;
    const mark =
      (severity: Diagnostic['severity']) =>
      (found: Finding): Diagnostic => ({
        ...rangeOf(view.state, found),
        severity,
        message: [found.message, found.hint].join(' '),
      });
    view.dispatch(
      setDiagnostics(view.state, [...findings.faults.map(mark('error')), ...findings.warnings.map(mark('warning'))]),
    );
  }, [findings]);

  useEffect(() => {
    const view = editor.current;
    if (!view || !revealed) return;
    const { from, to } = rangeOf(view.state, revealed);
    view.dispatch({ selection: { anchor: from, head: to }, effects: EditorView.scrollIntoView(from, { y: 'center' }) });
    view.focus();
  }, [revealed]);

  return <div ref={parent} />;
}

/** Whatever the text's line endings. */
const holds = (state: EditorState, text: string): boolean => state.doc.eq(state.toText(text));

/** The word at a finding's line and column, or else the whole value at a pointer. */
function rangeOf(state: EditorState, { pointer, line, column = 1 }: Place): { from: number; to: number } {
  if (line === undefined) {
    const { offset = 0, length = 0 } = new SourceMap(state.sliceDoc()).spanOf(pointer) ?? {};
    return { from: offset, to: offset + length };
  }
  const row = state.doc.line(Math.min(line, state.doc.lines));
  const from = Math.min(row.from + column - 1, row.to);
  const word = /^("(\\.|[^"\\])*"|[\w.-]+|.?)/.exec(state.sliceDoc(from, row.to))?.[0] ?? '';
  return { from, to: from + word.length };
}
