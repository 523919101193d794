import { expect, test } from "vitest";
import { nodeId } from "../../src/host/node-id.js";
import { folderWith } from "../config/folder.js";

test("a home keeps one id, fit for a lane's name, and another home has another", () => {
  const home = folderWith();
  expect(nodeId(home)).toMatch(/^[a-z\d][a-z\d-]{8,63}$/);
  expect(nodeId(home)).toBe(nodeId(home));
  expect(nodeId(folderWith())).not.toBe(nodeId(home));
});

test("an id that was edited into no name is refused with the fix", () => {
  expect(() => nodeId(folderWith({ "node-id": "a:b" }))).toThrow("Delete it");
});
