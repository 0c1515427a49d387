import { Group, Text } from '@mantine/core';
import logo from './logo.svg';

export const Brand = () => (
  <Group gap="xs" wrap="nowrap">
    <img src={logo} alt="" width={26} height={26} />
    <Text fw={650} size="md">
      pat-authority
    </Text>
  </Group>
);
