import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("backup <file>")
    .description('Write a snapshot of the private Redis of "drover up", running or not')
    .action(async (file: string) => (await import("../roles/backup.js")).backupCommand(file));

  program
    .command("restore <file>")
    .description('Replace the private Redis\'s data with a snapshot, while "drover up" is stopped')
    .action(async (file: string) => (await import("../roles/backup.js")).restoreCommand(file));
}
