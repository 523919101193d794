import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { callDrover, say, shell } from "../../dist/agent/scripted/index.js";

const WORK = join(import.meta.dirname, "work.sh");

/** The command for one piece of work, whose evidence goes to the file `name`. */
export const workCommand = (evidence, name, seconds) => `bash '${WORK}' '${join(evidence, name)}' ${seconds}`;

/** What a message or a task's body tells the scripted agent. `owner` names its conversation or task. */
export const order = ({ owner, step, seconds, startsProcess }) =>
  `<${owner} ${step} ${seconds} ${startsProcess ? "process" : "alone"}>`;

export const ordersIn = (texts) =>
  [...texts.join("\n").matchAll(/<(\S+) (\S+) (\S+) (process|alone)>/g)].map(
    ([, owner, step, seconds, mode]) => ({ owner, step, seconds, startsProcess: mode === "process" }),
  );

/**
 * The scripted agent. In each turn it works once, adds the latest step to the file `steps` in its workspace, and
 * answers with that file. After a cut it does so again. It decides from the history alone.
 */
export const agentScript = (evidence) => (request) => {
  const orders = ordersIn(request.userTexts);
  const { owner, step, seconds } = orders.at(-1);
  const listing = request.newOutputs.map(({ text }) => /steps: (.*)\.$/m.exec(text)?.[1]).findLast(Boolean);
  if (listing) return say(listing);
  if (request.lastUserText.startsWith("[Drover] System notice")) return say("noted");

  const hasProcess = request.toolOutputs.some(({ text }) => text.includes('"proc_'));
  if (orders.some(({ startsProcess }) => startsProcess) && !hasProcess)
    return callDrover("process_start", {
      command: workCommand(evidence, `process-${randomUUID()}`, seconds * 2),
      notifyOnComplete: true,
      restartable: /[02468]$/.test(owner),
    });
  const work = workCommand(evidence, owner, seconds);
  return shell(`${work} && echo ${step} >> steps && echo steps: $(cat steps).`, {
    login: false,
    yield_time_ms: 30_000,
  });
};
