import type { Redactor } from "../domain/redaction.js";
import type { Changes } from "./changes.js";
import type { Link } from "./link.js";
import type { RunScript } from "./scripts.js";

/** What each part of the store is built from. */
export interface StoreContext {
  run: RunScript;
  link: Link;
  changes: Changes;
  /** Text is masked on its way in. What must stay whole in order to run, such as a command, is masked on its way out. */
  redactor: Redactor;
}
