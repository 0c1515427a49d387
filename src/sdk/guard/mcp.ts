import { scopesOf, tokenOf, type Enforcer, type Pass } from './enforcer.js';
import { readMcpMessage, toolIn, type Message } from './mcp-message.js';
import { Session } from './mcp-session.js';
import { sendJson } from './reply.js';
import { ToolIndex } from './tools.js';
import type { McpOptions, McpRequest, NodeResponse, TransportFor } from './types.js';

/** Any HTTP error means that the transport did not hand the call to the tool. */
const isFailure = (status: number): boolean => status >= 400;

/** Stands in front of an MCP server's Streamable HTTP transport. */
export class McpGate<Request extends McpRequest, Response extends NodeResponse> {
  private readonly tools: ToolIndex;

  constructor(
    private readonly enforcer: Enforcer,
    private readonly transportFor: TransportFor<Request, Response>,
    private readonly options: McpOptions<Request>,
  ) {
    this.tools = new ToolIndex(enforcer);
  }

  async handle(request: Request, response: Response): Promise<void> {
    try {
      if (request.url === this.enforcer.metadataPath) sendJson(response, 200, await this.enforcer.metadata());
      else await this.pass(request, response);
    } catch (error) {
      if (response.headersSent) {
        this.enforcer.tell(error);
        response.destroy(error as Error);
      } else this.enforcer.refuse(response, error);
    }
  }

  private async pass(request: Request, response: Response): Promise<void> {
    const token = tokenOf(request);
    const message = request.method === 'POST' ? await readMcpMessage(request) : {};
    const pass = await this.passFor(message, token, request, response);
    const agentId = pass?.admission.agentId ?? (await this.enforcer.identify(token));
    // The SDK hands this to each handler as `authInfo`.
    Object.assign(request, { auth: { token, clientId: agentId, scopes: scopesOf(token), extra: pass?.admission } });

    const session = Session.of(await this.transportFor(request, response), agentId);
    session.expect(message, pass);
    await session.transport.handleRequest(request, response, message);
    if (isFailure(response.statusCode)) session.forget(message);
  }

  private async passFor(
    message: Message,
    token: string,
    request: Request,
    response: Response,
  ): Promise<Pass | undefined> {
    const tool = toolIn(message);
    if (!tool) return undefined;
    const intent_uid = await this.tools.intentOf(tool.name, token);
    const facts = await this.options.facts?.(tool, request);
    return this.enforcer.admit({ ...facts, token, intent_uid, isFailure }, request, response);
  }
}
