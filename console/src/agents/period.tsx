import { NativeSelect } from '@mantine/core';
import { useState } from 'react';
import { inUtc } from '../ui/format';
import { useUrlChoice } from '../ui/url-state';

const MONTHS = 24;
const ALL = 'all';
const monthName = inUtc({ month: 'long', year: 'numeric' });

function firstOfMonth(time: Date, later: number): string {
  return new Date(Date.UTC(time.getUTCFullYear(), time.getUTCMonth() + later)).toISOString().slice(0, 10);
}

/** A calendar month, by default this one, or all time. */
export function usePeriod() {
  const [now] = useState(() => new Date());
  const months = Array.from({ length: MONTHS }, (_, back) => firstOfMonth(now, -back));
  const [chosen, choose] = useUrlChoice('period', [firstOfMonth(now, 0), ...months, ALL]);
  const options = [{ value: ALL, label: 'All time' }, ...months.map((value) => ({ value, label: monthName(value) }))];
  return {
    name: chosen.slice(0, 7),
    span: chosen === ALL ? {} : { from: chosen, to: firstOfMonth(new Date(chosen), 1) },
    picker: (
      <NativeSelect
        aria-label="Period"
        data={options}
        value={chosen}
        onChange={(event) => choose(event.target.value)}
      />
    ),
  };
}
