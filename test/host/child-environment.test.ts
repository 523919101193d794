import { expect, test } from "vitest";
import { childEnvironment } from "../../src/host/child-environment.js";

const harmless = {
  PATH: "/bin",
  HOME: "/home/a",
  LC_ALL: "C",
  JAVA_HOME: "/jdk",
  https_proxy: "http://proxy:3128",
};
const secrets = {
  REDIS_URL: "redis://:pw@cache",
  DROVER_TOKEN: "token",
  OPENAI_API_KEY: "key",
  CODEX_HOME: "/codex",
  SSH_AUTH_SOCK: "/agent",
  LC_SECRET: "forwarded",
  HTTP_PROXY: "http://user:pw@proxy:3128",
};

test("a child sees where its tools are, and no secret", () => {
  expect(childEnvironment({ ...harmless, ...secrets, TZ: undefined })).toStrictEqual(harmless);
});

test("a variable that is named passes, if it is set", () => {
  expect(childEnvironment(secrets, ["OPENAI_API_KEY", "UNSET"])).toStrictEqual({ OPENAI_API_KEY: "key" });
});
