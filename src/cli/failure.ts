import { CommanderError, type Command } from "commander";
import { DroverError } from "../client/error.js";
import { Refusal } from "../domain/refusal.js";
import { stderr } from "./terminal/output.js";
import { plain } from "./terminal/text.js";

export const EXIT = { done: 0, failed: 1, usage: 2, stateChanged: 79, interrupted: 130 } as const;

const FLAG_OF_FIELD: Record<string, string> = {
  regex: "watchRegex",
  path: "dir",
  conversationId: "conversation",
  notifyOnComplete: "notify",
  watchPatterns: "watch",
  text: "message",
};

/** The flag or argument through which the user gave a field of the request. */
function spell(field: string, command: Command): string {
  const parts = field.split(".").reverse();
  for (const name of parts.flatMap((part) => [part, FLAG_OF_FIELD[part] ?? part])) {
    const option = command.options.find((candidate) => candidate.attributeName() === name);
    if (option?.long) return option.long;
    if (command.registeredArguments.some((argument) => argument.name() === name)) return name;
  }
  return field;
}

/** The cause of an error of the client's, and its remedy. */
export function explain(error: DroverError, nameField = (field: string): string => field): string {
  const { errors = [], detail } = error.problem;
  if (errors.length > 0) {
    return errors
      .map(({ field, message }) => (field ? `${nameField(field)}: ${message}` : message))
      .join("\n");
  }
  if (error.status === 0) return `${detail}\nStart it with "drover up", or set DROVER_URL to where it runs.`;
  if (error.status === 401 && !detail.includes("DROVER_TOKEN")) {
    return `${detail}\nSet DROVER_TOKEN to the server's token, or DROVER_HOME to the server's home.`;
  }
  return detail;
}

function complain(message: string): void {
  stderr.line(`${stderr.paint("red", "error:")} ${plain(message).replaceAll("\n", "\n       ")}`);
}

/** Says what went wrong and gives the exit code. Only a bug shows a stack. */
export function reportFailure(error: unknown, command: Command): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  if (error instanceof Refusal) {
    complain(error.message);
    return error.kind === "unavailable" ? EXIT.failed : EXIT.usage;
  }
  if (error instanceof DroverError) {
    complain(explain(error, (field) => spell(field, command)));
    return error.status >= 500 ? EXIT.failed : EXIT.usage;
  }
  throw error;
}
