import { readFile } from 'node:fs/promises';
import AxeBuilder from '@axe-core/playwright';
import { test as base, expect } from '@playwright/test';
import { ADMIN_KEY, Authority } from '../support/authority.js';
import { DETAILS, SEARCH } from '../support/policies.js';

/** A person at the console. Whatever the browser complains of fails the test, unless the test expects it. */
class Visitor {
  complaints = [];
  urls = [];

  constructor(page) {
    this.page = page;
    // Chromium reports each violation of the content security policy as an error here.
    page.on('console', (message) => message.type() === 'error' && this.complaints.push(message.text()));
    page.on('pageerror', (error) => this.complaints.push(error.stack));
    page.on('request', (request) => this.urls.push(request.url()));
    page.on('framenavigated', (frame) => this.urls.push(frame.url()));
  }

  get dialog() {
    return this.page.getByRole('dialog');
  }

  async signIn(authority, path = '', key = ADMIN_KEY) {
    Object.assign(this, { authority, key });
    await this.page.goto(`${authority.url}/console${path}`);
    await this.page.getByLabel('API key').fill(key);
    await this.page.keyboard.press('Enter');
    await expect(this.page.getByRole('heading', { level: 1 })).not.toHaveText('Sign in');
  }

  async visit(path) {
    await this.page.goto(`${this.authority.url}/console${path}`);
    await this.settle();
  }

  async settle() {
    await expect(this.page.getByRole('heading', { level: 1 })).toBeVisible();
    await expect(this.page.locator('[aria-busy=true]')).toHaveCount(0);
  }

  press(name, within = this.page) {
    return within.getByRole('button', { name, exact: true }).click();
  }

  tab(name) {
    return this.page.getByRole('tab', { name }).click();
  }

  region(name) {
    return this.page.getByRole('region', { name, exact: true });
  }

  async fill(fields, within = this.dialog) {
    for (const [label, text] of Object.entries(fields))
      await within
        .getByLabel(new RegExp(`^${label}( \\*)?$`))
        .first()
        .fill(text);
  }

  /** Submits the open dialog, which must then close. */
  async confirm(name) {
    await this.press(name, this.dialog);
    await expect(this.dialog).toBeHidden();
  }

  async download(name) {
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.press(name)]);
    const path = await download.path();
    return { path, text: await readFile(path, 'utf8') };
  }

  /** The browser logs every request that fails, even one that the page handles. */
  async expectFailedRequests(cause) {
    await expect.poll(() => this.complaints.join()).toContain(cause);
    this.complaints = this.complaints.filter((text) => !(text.startsWith('Failed to load') && text.includes(cause)));
  }

  /** Checks what is on the screen with axe, in both themes, and that it fits the window. */
  async inspect() {
    const { page } = this;
    await this.settle();
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      await expect(page.locator('html')).toHaveAttribute('data-mantine-color-scheme', colorScheme);
      await page.waitForFunction(() =>
        document.getAnimations().every((animation) => !(animation instanceof CSSTransition)),
      );
      const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ['violations'] });
      // Only colours differ between the themes.
      if (colorScheme === 'dark') axe.withRules(['color-contrast', 'link-in-text-block']);
      const serious = (await axe.analyze()).violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
      const found = serious.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
      );
      expect.soft(found, `${page.url()} in ${colorScheme}`).toEqual([]);
    }
    await this.expectToFit();
  }

  async expectToFit() {
    const overflowing = await this.page
      .locator('html, .card')
      .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length);
    expect.soft(overflowing, `boxes too narrow for their content at ${this.page.url()}`).toBe(0);
  }

  async checkOut() {
    expect(this.complaints).toEqual([]);
    if (!this.key) return;
    expect(this.urls.filter((url) => url.includes(this.key))).toEqual([]);
    const lasting = await this.page.context().storageState({ indexedDB: true });
    expect(JSON.stringify(lasting)).not.toContain(this.key);
  }
}

export const test = base.extend({
  // One server for all the tests that do not need an empty one.
  authority: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, provide) => {
      const authority = await Authority.start();
      await authority.addIntent(DETAILS);
      await authority.addIntent(SEARCH);
      await provide(authority);
      await authority.stop();
    },
    { scope: 'worker', timeout: 90_000 },
  ],
  async visitor({ page }, provide) {
    const visitor = new Visitor(page);
    await provide(visitor);
    await visitor.checkOut();
  },
});

export const pathOf = ({ id }, tab = 'summary') => `/agents/view?${new URLSearchParams({ id, tab })}`;

export { expect };
