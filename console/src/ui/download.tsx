import { Button, type ButtonProps } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconDownload } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';

export const AS_CSV = { headers: { accept: 'text/csv' }, parseAs: 'blob' } as const;

/** The browser must have begun to read the file before its object URL is revoked. */
const URL_LIFETIME = 60_000;

// A plain link would need the API key in its URL.
function save(content: Blob | string, fileName: string): void {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME);
}

interface DownloadProps extends ButtonProps {
  fileName: string;
  content: () => Promise<Blob | string> | string;
}

export function Download({ fileName, content, ...button }: DownloadProps) {
  const download = useMutation({
    mutationFn: async () => save(await content(), fileName),
    onError: ({ message }) =>
      notifications.show({ title: 'The download failed', message, color: 'red', autoClose: false }),
  });
  return (
    <Button
      variant="default"
      leftSection={<IconDownload size={16} aria-hidden />}
      loading={download.isPending}
      onClick={() => download.mutate()}
      {...button}
    />
  );
}
