import { chromium } from '@playwright/test';
import { launchOptions } from '../../test/console/chromium.js';
import { ROUNDS, time } from '../measure.js';

interface Listed {
  index: number;
  agent_id: string;
  name: string;
}

async function pagesOf(url: string, key: string): Promise<Record<string, string>> {
  const first = async (path: string): Promise<Listed> => {
    const reply = await fetch(url + path, { headers: { authorization: `Bearer ${key}` } });
    const [item] = ((await reply.json()) as { items?: Listed[] }).items ?? [];
    if (!item) throw new Error(`${path} lists nothing, so there is no such page to open.`);
    return item;
  };
  const { index, agent_id } = await first('/v1/records?allowed=true&order=desc&limit=1');
  const { name } = await first('/v1/policies?limit=1');
  const agent = (tab: string): string => `/agents/view?${new URLSearchParams({ id: agent_id, tab })}`;
  return {
    overview: '/',
    'overview of 30 days': '/?range=month',
    policies: '/policies',
    'policy editor': `/policies/${name}`,
    'policy history': `/policies/${name}?tab=history`,
    agents: '/agents',
    ...Object.fromEntries(
      ['summary', 'tokens', 'statement', 'duties', 'report'].map((tab) => [`an agent's ${tab}`, agent(tab)]),
    ),
    audit: '/audit',
    "audit of an agent's denials": `/audit?${new URLSearchParams({ agent_id, allowed: 'false' })}`,
    'a record with its proof': `/audit/${index}`,
    service: '/service',
    settings: '/settings',
  };
}

/**
 * Prints how long each page takes from a full load of its address until it has a heading and nothing is loading. The
 * slowest is usually the first, when the page's own scripts are not yet in the browser's cache.
 */
export async function timePages(url: string, key: string): Promise<void> {
  const pages = await pagesOf(url, key);
  const browser = await chromium.launch(launchOptions());
  try {
    const page = await browser.newPage({ viewport: { width: 1366, height: 800 } });
    await page.goto(`${url}/console/nowhere`);
    await page.getByLabel('API key').fill(key);
    await page.keyboard.press('Enter');
    await page.getByRole('navigation').waitFor();
    for (const [name, path] of Object.entries(pages)) {
      await time(`console: ${name}`, ROUNDS, async () => {
        await page.goto(`${url}/console${path}`, { waitUntil: 'commit' });
        await page.waitForFunction(() => !!document.querySelector('h1') && !document.querySelector('[aria-busy=true]'));
      });
      const failures = await page.getByRole('alert').allTextContents();
      if (failures.length) throw new Error(`${path} failed: ${failures.join(' ')}`);
    }
  } finally {
    await browser.close();
  }
}
