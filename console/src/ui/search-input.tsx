import { TextInput } from '@mantine/core';
import { IconSearch } from '@tabler/icons-react';

interface SearchProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export const SearchInput = ({ label, value, onChange }: SearchProps) => (
  <TextInput
    type="search"
    aria-label={label}
    placeholder={label}
    w={280}
    maxLength={256}
    leftSection={<IconSearch size={16} aria-hidden />}
    value={value}
    onChange={(event) => onChange(event.target.value)}
  />
);
