import { Button, Group, Modal, Stack, type ButtonProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import { createContext, use, type ReactNode } from 'react';
import { ApiError, queries } from '../api/client';
import { useIsAdmin } from '../session/session';
import { ErrorAlert } from './states';

const Close = createContext<() => void>(() => undefined);

interface ChangeButtonProps extends ButtonProps {
  label: string;
  /** Names the dialog, and the button too where it is one of a column. */
  title: string;
  inRow?: boolean;
  wide?: boolean;
  children: ReactNode;
}

/** Opens a dialog that changes something. Every change goes through here, so an auditor is offered none. */
export function ChangeButton({ label, title, inRow, wide, children, ...button }: ChangeButtonProps) {
  const [opened, { open, close }] = useDisclosure();
  if (!useIsAdmin()) return null;
  return (
    <>
      <Button
        variant="default"
        {...(inRow && { size: 'xs', my: -4, ml: 6, 'aria-label': title })}
        {...button}
        onClick={open}
      >
        {label}
      </Button>
      <Modal opened={opened} onClose={close} title={title} size={wide ? 'lg' : 500} closeOnClickOutside={false}>
        <Close value={close}>{children}</Close>
      </Modal>
    </>
  );
}

export interface DialogFields {
  values: object;
  setErrors: (errors: Record<string, string>) => void;
}

interface ChangeFormProps<Result> {
  action: string;
  submit: () => Promise<Result>;
  /** Said once the change is made and the dialog has closed. */
  done?: string;
  /** Shown in the dialog instead, for an answer that must be read. */
  result?: (result: Result) => ReactNode;
  /** A fault whose pointer ends in the name of one of these fields is shown there. */
  form?: DialogFields;
  danger?: boolean;
  disabled?: boolean;
  children: ReactNode;
}

export function ChangeForm<Result>({
  action,
  submit,
  done,
  result,
  form,
  danger,
  disabled,
  children,
}: ChangeFormProps<Result>) {
  const close = use(Close);
  const change = useMutation({
    mutationFn: submit,
    onError: (error) => form?.setErrors(errorsByField(error, form)),
    async onSuccess() {
      await queries.invalidateQueries();
      if (result) return;
      close();
      notifications.show({ message: done, color: 'teal' });
    },
  });
  if (result && change.isSuccess) {
    return (
      <Stack>
        {result(change.data)}
        <Button variant="default" onClick={close}>
          Done
        </Button>
      </Stack>
    );
  }
  const faults = faultsIn(change.error);
  const isShownInFields =
    form && faults.length > 0 && Object.keys(errorsByField(change.error, form)).length === faults.length;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!change.isPending) change.mutate();
      }}
    >
      <Stack>
        {children}
        {change.error && !isShownInFields && <ErrorAlert error={change.error} />}
        <Group justify="flex-end" gap="xs" mt="xs">
          <Button variant="default" onClick={close}>
            Cancel
          </Button>
          <Button type="submit" color={danger ? 'red' : undefined} loading={change.isPending} disabled={disabled}>
            {action}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

const faultsIn = (error: Error | null) => (error instanceof ApiError ? (error.problem.errors ?? []) : []);

function errorsByField(error: Error | null, { values }: DialogFields): Record<string, string> {
  const errors = faultsIn(error).flatMap(({ pointer, message }) => {
    const field = pointer.split('/').findLast((step) => Object.hasOwn(values, step));
    return field ? [[field, message.replace(/^`[^`]*`/, 'This').replaceAll('`', '')] as const] : [];
  });
  return Object.fromEntries(errors);
}
