import { Refusal } from '../../lib/refusal.js';
import { SECOND } from '../../lib/time.js';
import { isSameUrl, type Enforcer } from './enforcer.js';

/** For this long, a tool that was moved to another intent may still be decided under the old one. */
const FRESH_FOR = SECOND;

interface Mapping {
  tool: string;
  intent_uid: string;
  endpoint?: string;
}

/** Which intent each tool of one MCP server stands for. */
export class ToolIndex {
  private known: { at: number; byName: Promise<Map<string, Mapping[]>> } | undefined;

  constructor(private readonly enforcer: Enforcer) {}

  async intentOf(tool: string, token: string): Promise<string> {
    const isFresh = this.known && performance.now() - this.known.at < FRESH_FOR;
    const cached = this.fitting(await (isFresh && this.known ? this.known.byName : this.load()), tool);
    if (cached.length === 1 && cached[0]) return cached[0];

    // The tool may be newly registered. Check the token first, so that strangers cannot force reloads or probe for tools.
    await this.enforcer.identify(token);
    const [intent, rival] = this.fitting(await this.load(), tool);
    if (intent && !rival) return intent;
    const name = JSON.stringify(tool.slice(0, 200));
    throw new Refusal(
      'intent_not_found',
      intent
        ? `Both ${intent} and ${String(rival)} name the tool ${name}. Only one may have ${this.enforcer.resource} as its endpoint.`
        : `No intent names the tool ${name}, so it cannot be called.`,
    );
  }

  /** If several intents have the same tool name, the one whose endpoint is this server wins. */
  private fitting(byName: Map<string, Mapping[]>, tool: string): string[] {
    const named = byName.get(tool) ?? [];
    const here = named.filter(({ endpoint = '' }) => isSameUrl(endpoint, this.enforcer.resource));
    return (here.length ? here : named).map(({ intent_uid }) => intent_uid);
  }

  private load(): Promise<Map<string, Mapping[]>> {
    const byName = this.enforcer
      .ask<{ tools: Mapping[] }>('/v1/tools')
      .then(({ tools }) => Map.groupBy(tools, ({ tool }) => tool));
    this.known = { at: performance.now(), byName };
    return byName;
  }
}
