import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

test.for(["package-lock.json", "test/checks/schemas/package-lock.json"])(
  "%s names no registry, so it installs from any",
  (file) => {
    const { packages } = JSON.parse(readFileSync(file, "utf8"));
    expect(Object.keys(packages).filter((path) => packages[path].resolved)).toEqual([]);
  },
);
