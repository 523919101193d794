import { expect, onTestFinished, test } from "vitest";
import { startScriptedModel } from "../../../src/agent/scripted/index.js";

test("a script that throws answers 400 with its error, and other paths 404", async () => {
  const model = await startScriptedModel(({ lastUserText }) => {
    throw new Error(`No line for ${lastUserText}`);
  });
  onTestFinished(() => model.close());
  const body = JSON.stringify({ input: [{ role: "user", content: "Baa" }] });
  const response = await fetch(`${model.url}/responses`, { method: "POST", body });
  expect(response.status).toBe(400);
  expect(await response.json()).toEqual({ error: { message: "The script failed: No line for Baa" } });
  expect((await fetch(`${model.url}/models`)).status).toBe(404);
});
