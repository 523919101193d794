import type { Command } from "commander";
import { leaveOnClosedPipe } from "../terminal/output.js";

export function register(program: Command): void {
  program
    .command("mcp")
    .description("Offer tasks, processes and conversations as MCP tools, over stdio")
    .action(async () => {
      leaveOnClosedPipe();
      const { serveMcp } = await import("../mcp/server.js");
      await serveMcp();
    });
}
