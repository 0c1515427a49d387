import '@mantine/charts/styles.layer.css';
import { BarChart } from '@mantine/charts';
import { ColorSwatch, Grid, Group, NativeSelect } from '@mantine/core';
import { useState } from 'react';
import type { Overview } from '../api/types';
import { count, inUtc, minute } from '../ui/format';
import { Section } from '../ui/page';

const MINUTE_SECONDS = 60;
const DAY_SECONDS = 86_400;
const CALLS = [
  { name: 'allowed', label: 'Allowed', color: 'var(--allowed)' },
  { name: 'denied', label: 'Denied', color: 'var(--denied)' },
];

const clock = inUtc({ timeStyle: 'short' });
const date = inUtc({ day: 'numeric', month: 'short' });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export default function Charts({ buckets, bucket_seconds, charges }: Overview) {
  const [chosen, choose] = useState('');
  const currencies = charges.map(({ currency }) => currency);
  const amountsIn = (code: string) =>
    buckets.map(({ start, charges }) => ({
      start,
      amount: Number(charges.find((charge) => charge.currency === code)?.amount ?? 0),
    }));
  const barsIn = (code: string) => amountsIn(code).filter(({ amount }) => amount !== 0).length;
  const currency = currencies.includes(chosen) ? chosen : currencies.toSorted((a, b) => barsIn(b) - barsIn(a))[0];
  const spansDays = buckets.length * bucket_seconds > 2 * DAY_SECONDS;
  const isRound = (start: string) =>
    clock(start).endsWith(spansDays ? '00:00' : bucket_seconds > MINUTE_SECONDS ? ':00' : '0');
  const ticks = buckets.map(({ start }) => start).filter(isRound);
  const shared = {
    h: 230,
    dataKey: 'start',
    tickLine: 'none',
    gridColor: 'var(--line)',
    strokeDasharray: 0,
    textColor: 'var(--mantine-color-dimmed)',
    maxBarWidth: 28,
    xAxisProps: {
      tickFormatter: spansDays ? date : clock,
      ticks,
      minTickGap: 24,
      interval: 'equidistantPreserveStart',
    },
    tooltipProps: { labelFormatter: (start: unknown) => (typeof start === 'string' ? `${minute(start)} UTC` : '') },
  } as const;
  const margin = { top: 8, right: 8 };
  const yAxisProps = { width: 44, tickFormatter: (value: number) => compact.format(value) };

  const legend = CALLS.map(({ label, color }) => (
    <Group key={label} gap={6} ml="xs" c="dimmed">
      <ColorSwatch color={color} size={10} withShadow={false} />
      {label}
    </Group>
  ));
  return (
    <Grid gap="lg">
      <Grid.Col span={{ base: 12, lg: currency ? 7.5 : 12 }}>
        <Section title="Calls" actions={legend}>
          <BarChart
            {...shared}
            type="stacked"
            data={buckets}
            series={CALLS}
            valueFormatter={count}
            yAxisProps={{ ...yAxisProps, allowDecimals: false }}
            barChartProps={{ margin, title: 'Calls allowed and denied over time' }}
          />
        </Section>
      </Grid.Col>
      {currency && (
        <Grid.Col span={{ base: 12, lg: 4.5 }}>
          <Section
            title={`Charges in ${currency}`}
            actions={
              currencies.length > 1 && (
                <NativeSelect
                  size="xs"
                  my={-5}
                  aria-label="Currency"
                  data={currencies}
                  value={currency}
                  onChange={(event) => choose(event.target.value)}
                />
              )
            }
          >
            <BarChart
              {...shared}
              yAxisProps={yAxisProps}
              barChartProps={{ margin, title: 'Charges over time' }}
              data={amountsIn(currency)}
              series={[{ name: 'amount', label: currency, color: 'var(--charged)' }]}
            />
          </Section>
        </Grid.Col>
      )}
    </Grid>
  );
}
