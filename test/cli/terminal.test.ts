import fc from "fast-check";
import { beforeEach, expect, test, vi } from "vitest";
import { absoluteRepo, commandOf } from "../../src/cli/flags.js";
import { printLog } from "../../src/cli/follow/log.js";
import { columns, fields } from "../../src/cli/terminal/layout.js";
import { stderr, toJson } from "../../src/cli/terminal/output.js";
import { spelledOut, wrap, wrapProse } from "../../src/cli/terminal/text.js";
import { LIMITS } from "../../src/domain/limits.js";

beforeEach(() => void vi.stubEnv("NO_COLOR", "1"));

async function printed(pieces, { hasColor = false } = {}) {
  let all = "";
  const write = async (text) => void (all += text);
  vi.spyOn(stderr, "line").mockImplementation((text) => void write(`${text}\n`));
  await printLog(
    pieces.map((piece) => (typeof piece === "string" ? { text: piece, droppedBytes: 0 } : piece)),
    { hasColor, write },
  );
  return all;
}

const OUTPUT = "\x1b]0;title\x07a\x1b[31mred\x1b[2J\x1b(B\r\n10%\r20%\x1b]52;c;eA==\x1b\\\x07\n";

test("a log keeps its colours and nothing else that a terminal obeys, wherever it is split", async () => {
  const property = fc.asyncProperty(fc.nat(OUTPUT.length), fc.nat(10), async (at, length) => {
    const pieces = [OUTPUT.slice(0, at), OUTPUT.slice(at, at + length), OUTPUT.slice(at + length)];
    expect(await printed(pieces, { hasColor: true })).toBe("a\x1b[31mred\n10%\n20%\n\x1b[0m");
    expect(await printed(pieces)).toBe("ared\n10%\n20%\n");
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("dropped output is marked where it is missing", async () => {
  const piece = { text: "héad\ntail\n", droppedBytes: 5000, nextOffset: LIMITS.outputHeadBytes + 5000 + 5 };
  expect(await printed([piece])).toBe("héad\n[5,000 bytes of output were not kept]\ntail\n");
});

test("tables and fields stay aligned and inert, whatever their text", () => {
  expect(
    columns([
      ["a\x1b[2J", "one\ntwo"],
      ["long", "\u202eb"],
    ]),
  ).toEqual(["a     one two", "long  b"]);
  expect(fields({ id: "x\x07", none: null, body: "a\r\nb" })).toEqual([
    "  id    x",
    "  body  a",
    "        b",
  ]);
});

test("JSON escapes the controls that JSON.stringify leaves", () => {
  const text = "\x9b2J\u202e";
  expect(toJson(text)).toBe(String.raw`"\u009b2J\u202e"`);
});

test("nothing can hide in a command that is up for approval", () => {
  expect(spelledOut("ls \x1b]; rm -rf ~\x07")).toBe(String.raw`ls \u{1b}]; rm -rf ~\u{7}`);
});

test("wrapping loses no text and fills no row past its width", () => {
  const property = fc.property(
    fc.string({ unit: fc.constantFrom("a", "b", " "), maxLength: 99, size: "max" }),
    (line) => {
      const rows = wrap(line, 12);
      expect(rows.join("").replaceAll(" ", "")).toBe(line.replaceAll(" ", ""));
      expect(Math.max(0, ...rows.map((row) => row.length))).toBeLessThanOrEqual(12);
    },
  );
  fc.assert(property, { seed: 1 });
});

test.each([
  [["make"], ["make"]],
  [["npm test"], "npm test"],
  [["a|b"], "a|b"],
  [
    ["echo", "a b; c"],
    ["echo", "a b; c"],
  ],
])("the words %j are the command %j", (words, command) => {
  expect(commandOf(words)).toEqual(command);
});

test.each([
  ["git@host:a/b.git", "git@host:a/b.git"],
  ["https://host/a.git", "https://host/a.git"],
  ["../b", "/b"],
  ["./a:b", "/from/a:b"],
  ["", ""],
])("the repository %j is %j", (given, meant) => {
  expect(absoluteRepo(given, "/from")).toBe(meant);
});

test("an answer's prose is wrapped, and its code is not", () => {
  const long = "one two three four";
  expect(wrapProse([long, "```", long, "```", long], 10).join("\n")).toBe(
    `one two\nthree four\n\`\`\`\n${long}\n\`\`\`\none two\nthree four`,
  );
});
