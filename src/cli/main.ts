#!/usr/bin/env node
import { reportFailure } from "./failure.js";
import { buildProgram } from "./program.js";
import { surviveClosedPipes } from "./terminal/output.js";

surviveClosedPipes();

const words = process.argv.slice(2);
const program = await buildProgram(words[0]);
let running = program;
program.hook("preAction", (_program, command) => {
  running = command;
});

try {
  if (words.length === 0) program.outputHelp();
  else await program.parseAsync(words, { from: "user" });
} catch (error) {
  process.exitCode = reportFailure(error, running);
}
