import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult, ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { Client } from "../../client/client.js";
import { DroverError } from "../../client/error.js";
import { connect } from "../connect.js";
import { explain } from "../failure.js";

/** Who the records say did it. */
export const AUTHOR = "mcp";

type Effect = "reads" | "adds" | "destroys";

interface Tool<Shape extends z.ZodRawShape> {
  description: string;
  effect: Effect;
  input: Shape;
  call(
    input: z.output<z.ZodObject<Shape>>,
    client: Client,
    options: { signal: AbortSignal },
  ): Promise<object>;
}

const annotationsOf = (effect: Effect): ToolAnnotations => ({
  readOnlyHint: effect === "reads",
  destructiveHint: effect === "destroys",
});

const text = (content: string): CallToolResult["content"] => [{ type: "text", text: content }];

/** A refusal comes back as the tool's result, in words that the model can act on. */
export function addTool<Shape extends z.ZodRawShape>(
  server: McpServer,
  name: string,
  tool: Tool<Shape>,
): void {
  const schema = z.strictObject(tool.input);
  const inputSchema: z.ZodType = schema;
  const config = { description: tool.description, inputSchema, annotations: annotationsOf(tool.effect) };
  server.registerTool(name, config, async (input, { signal }): Promise<CallToolResult> => {
    try {
      // Settings are read for each call, since the server may start, and make its token, after this program.
      const result = await tool.call(schema.parse(input), connect(), { signal });
      return { content: text(JSON.stringify(result)), structuredContent: { ...result } };
    } catch (error) {
      if (error instanceof DroverError) return { content: text(explain(error)), isError: true };
      throw error;
    }
  });
}
