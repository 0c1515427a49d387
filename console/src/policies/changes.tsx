import { unifiedMergeView } from '@codemirror/merge';
import { EditorState } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { Box, Group, Stack, Text } from '@mantine/core';
import { useEffect, useRef } from 'react';
import { laidOut } from '../ui/json';
import { Status } from '../ui/status';
import { Prose } from '../ui/values';
import { basics } from './editor/basics';

export function SentenceChanges({ before, after }: { before: string[]; after: string[] }) {
  const changes = [
    ...before.filter((sentence) => !after.includes(sentence)).map((sentence) => ({ sentence, isNew: false })),
    ...after.filter((sentence) => !before.includes(sentence)).map((sentence) => ({ sentence, isNew: true })),
  ];
  if (!changes.length) return <Text c="dimmed">The terms read the same in plain words.</Text>;
  return (
    <Stack gap={6}>
      {changes.map(({ sentence, isNew }, at) => (
        <Group key={at} gap="xs" wrap="nowrap" align="flex-start">
          <Box w={74} flex="none">
            <Status tone={isNew ? 'good' : 'bad'}>{isNew ? 'Added' : 'Removed'}</Status>
          </Box>
          <Text c={isNew ? undefined : 'dimmed'}>
            <Prose>{sentence}</Prose>
          </Text>
        </Group>
      ))}
    </Stack>
  );
}

interface ChangesProps {
  before: { text: string; summary: string[] };
  /** A draft with faults has no sentences. */
  after: { text: string; summary?: string[] };
}

export const Changes = ({ before, after }: ChangesProps) => (
  <Stack>
    {after.summary && <SentenceChanges before={before.summary} after={after.summary} />}
    <JsonDiff before={before.text} after={after.text} />
  </Stack>
);

/** Both sides are laid out alike, so that a change of layout is not shown as a change. */
function JsonDiff({ before, after }: { before: string; after: string }) {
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
