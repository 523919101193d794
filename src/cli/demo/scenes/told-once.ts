import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { callDrover, say } from "../../../agent/scripted/steps.js";
import { confirm, narrate, showTurns } from "../narration.js";
import type { Scene } from "../scene.js";

const CUE = "Start the build, and tell me how it goes.";
const BUILD = "until [ -f go ]; do sleep 0.1; done; echo BUILD OK";

export const toldOnce: Scene = {
  title: "Told once",
  parts: [
    {
      cue: CUE,
      script({ userTexts, toolOutputs }) {
        if (userTexts.length > 1) return say("The build finished: BUILD OK.");
        if (toolOutputs.length > 0) return say("The build is running. I'll report when it ends.");
        return callDrover("process_start", {
          command: BUILD,
          notifyOnComplete: true,
          watchPatterns: ["BUILD OK"],
        });
      },
    },
  ],
  async play({ client, folder, signal }) {
    narrate(
      "The agent starts a build, and asks to hear both when it prints BUILD OK and when it ends. Both happen at the same moment.",
    );
    const { id } = await client.conversations.create({
      title: this.title,
      workspace: { kind: "dir", path: folder },
    });
    const shown = showTurns(client, id, 2, signal);
    const asked = async (): Promise<void> => {
      const receipt = await client.conversations.send(id, { text: CUE });
      await client.conversations.waitForTurn(id, receipt.id, { signal });
      writeFileSync(join(folder, "go"), "");
    };
    const [turns] = await Promise.all([shown, asked()]);

    const kinds = turns.flatMap(({ notices }) => notices.map(({ kind }) => kind));
    const [build] = (await client.processes.list({ conversationId: id })).items;
    const { status } = await client.conversations.get(id);
    confirm(
      kinds.join() === "completion" && build?.consumed === true && status === "idle",
      "The agent was woken once. The process is now consumed, so nothing more of it can follow.",
    );
  },
};
