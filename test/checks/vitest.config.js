// The checks that install from registries, and so are no part of `npm test`.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/checks/*.check.ts"],
    testTimeout: 900_000,
    hookTimeout: 300_000,
    maxConcurrency: 2,
  },
});
