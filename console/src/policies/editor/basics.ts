import { json } from '@codemirror/lang-json';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import type { Extension } from '@codemirror/state';
import { EditorView, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { STYLE_NONCE } from '../../shell/theme';

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: 'var(--info)' },
  { tag: tags.string, color: 'var(--good)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
]);

// Every colour is a variable, so one theme serves light and dark.
const look = EditorView.theme({
  '&': {
    border: '1px solid var(--line)',
    borderRadius: '8px',
    overflow: 'hidden',
    fontSize: '12.5px',
    maxHeight: '70vh',
  },
  '&.cm-focused': { outline: '1px solid var(--mantine-primary-color-filled)' },
  '.cm-scroller': { fontFamily: 'var(--mantine-font-family-monospace)', lineHeight: '1.6' },
  '.cm-content': { caretColor: 'var(--mantine-color-text)', padding: '8px 0' },
  '.cm-gutters': { background: 'var(--canvas)', color: 'var(--mantine-color-dimmed)', border: 'none' },
  '.cm-lineNumbers .cm-gutterElement': { whiteSpace: 'nowrap' },
  '.cm-tooltip': { background: 'var(--mantine-color-body)', border: '1px solid var(--line)', maxWidth: '420px' },
  '.cm-lintRange-error': { backgroundColor: 'var(--bad-wash)' },
  '.cm-lintRange-warning': { backgroundColor: 'var(--warn-wash)' },
  '&.cm-merge-b .cm-changedLine': { background: 'var(--good-wash)' },
  '.cm-content .cm-collapsedLines::before, .cm-content .cm-collapsedLines::after': { content: 'none' },
  '&.cm-merge-b .cm-deletedChunk .cm-deletedText': { background: 'none', textDecoration: 'line-through' },
  '.cm-deletedChunk': { background: 'var(--bad-wash)' },
  '.cm-content .cm-collapsedLines': { background: 'var(--wash)', color: 'var(--mantine-color-dimmed)' },
});

export const basics = (name: string): Extension => [
  EditorView.cspNonce.of(STYLE_NONCE),
  EditorView.contentAttributes.of({ 'aria-label': name, tabindex: '0' }),
  EditorView.lineWrapping,
  lineNumbers(),
  json(),
  syntaxHighlighting(colours),
  look,
];
