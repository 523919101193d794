import { EventEmitter, once } from "node:events";
import { progress, say, waitFor } from "../../../agent/scripted/steps.js";
import { confirm, narrate, showTurns } from "../narration.js";
import type { Scene } from "../scene.js";

const CUE = "Draft the release notes.";
const STEER = "Keep them short.";
const QUEUED = ["Then tag the release.", "And tell the team."];

/** The model is held in mid-turn until the messages have been sent. */
const cues = new EventEmitter();
const allSent = once(cues, "sent");

export const midTurnMessages: Scene = {
  title: "No message vanishes",
  parts: [
    {
      cue: CUE,
      script({ userTexts }) {
        if (userTexts.includes(QUEUED.join("\n\n"))) return say("Tagged, and the team is told.");
        if (userTexts.includes(STEER)) return [waitFor(allSent), say("Short notes are drafted.")];
        cues.emit("working");
        return [progress("Reading the changes."), waitFor(allSent)];
      },
    },
  ],
  async play({ client, model, signal }) {
    narrate(
      "Three messages arrive while the agent works: one to steer it, and two to wait for the next turn.",
    );
    const { id } = await client.conversations.create({ title: this.title });
    const replies: string[] = [];
    const type = async (): Promise<void> => {
      await Promise.all([once(cues, "working", { signal }), client.conversations.send(id, { text: CUE })]);
      replies.push((await client.conversations.send(id, { text: STEER, busyMode: "steer" })).status);
      for (const text of QUEUED)
        replies.push((await client.conversations.send(id, { text, busyMode: "queue" })).status);
      cues.emit("sent");
    };
    await Promise.all([showTurns(client, id, 2, signal), type()]);

    const seen = model.requests.at(-1)?.userTexts.join("\n\n");
    confirm(
      seen === [CUE, STEER, ...QUEUED].join("\n\n"),
      `The replies were ${replies.join(", ")}. The model saw each message once, in order.`,
    );
  },
};
