import { closeSync, openSync, writeSync } from 'node:fs';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

// In the past, so that a restored store can go on from the real time and no time zone's rules will change.
// It holds a new year, a leap day, and changes of daylight saving time in both hemispheres.
export const START = Date.parse('2023-12-27T08:00:00Z');
export const END = Date.parse('2024-04-10T00:00:00Z');

/** Runs events in order of time. The clock stands still in each, so a call can fall on a boundary to the millisecond. */
export class Timeline {
  private readonly events = [];

  constructor(private readonly clockFile: string) {
    closeSync(openSync(clockFile, 'w'));
    this.moveTo(START);
    // The test helpers date their signatures by it.
    Date.now = () => this.now;
  }

  moveTo(time: number) {
    this.now = time;
    // Never truncated, as the server may be reading it.
    const file = openSync(this.clockFile, 'r+');
    writeSync(file, Float64Array.of(time));
    closeSync(file);
  }

  /** An event that is past, or after the end, is dropped. */
  at(when: number | string, action: () => Promise<unknown>) {
    const time = typeof when === 'string' ? Date.parse(when) : Math.round(when);
    if (time < this.now || time >= END) return;
    this.events.splice(this.events.findLastIndex((event) => event.time <= time) + 1, 0, { time, action });
  }

  /** In the last millisecond before a boundary, and in the first two from it. */
  around(boundary: number | string, action: () => Promise<unknown>) {
    for (const offset of [-1, 0, 1]) this.at(new Date(boundary).getTime() + offset, action);
  }

  async run() {
    while (this.events.length) {
      const { time, action } = this.events.shift();
      this.moveTo(time);
      await action();
    }
    this.moveTo(END);
  }
}
