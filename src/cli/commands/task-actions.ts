import type { Command } from "commander";
import { connect } from "../connect.js";
import { authorOption, clientCommand, textOrInput } from "../flags.js";
import { show, type JsonFlag } from "../terminal/output.js";
import { taskLine } from "../views/task.js";

interface ActionFlags extends JsonFlag {
  author?: string;
  reason?: string;
}

const REASONED_ACTIONS = [
  ["block", "Stop a task, and keep it from running"],
  ["unblock", "Let a blocked or held task run"],
  ["reclaim", "Take a task from its worker, and dispatch it afresh"],
  ["approve", "Accept a task in review"],
  ["reject", "Send a task in review back to its agent, with the reason"],
  ["archive", "Take a task off the board"],
] as const;

export function addTaskActions(task: Command): void {
  const action = (usage: string, description: string): Command =>
    clientCommand(task, usage, description).addOption(authorOption());

  action("comment <id> <text>", "Comment on a task; its agent reads it").action(
    async (id: string, text: string, flags: ActionFlags) => {
      const comment = { text: await textOrInput(text), author: flags.author };
      show(flags, await connect().tasks.comment(id, comment), taskLine);
    },
  );

  action("assign <id> <profile>", "Give a task to another profile").action(
    async (id: string, profile: string, flags: ActionFlags) =>
      show(flags, await connect().tasks.assign(id, { profile, author: flags.author }), taskLine),
  );

  for (const [name, description] of REASONED_ACTIONS) {
    action(`${name} <id> [reason]`, description)
      .option("--reason <text>", "the same as the argument")
      .action(async (id: string, reason: string | undefined, flags: ActionFlags) => {
        const body = { reason: reason ?? flags.reason, author: flags.author };
        show(flags, await connect().tasks[name](id, body), taskLine);
      });
  }
}
