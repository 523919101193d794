import type { Script } from "../../agent/scripted/model.js";
import type { Stage } from "./stage.js";

export interface Scene {
  title: string;
  /** The scripted model plays `script` in each conversation whose first message starts with `cue`. */
  parts: { cue: string; script: Script }[];
  play(stage: Stage): Promise<void>;
}
