import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { condaProgram } from "../../scripts/setup/conda.js";
import { composeContainers, kubernetesObjects } from "../deploy/manifests.js";

const SECRETS = { REDIS_PASSWORD: "password", DROVER_TOKEN: "token" };

test("Compose accepts the file, reads it as the tests do, and asks for each missing secret", async () => {
  const compose = await condaProgram("docker-compose", "docker-compose");
  const config = (env) =>
    execa(compose, ["--env-file", "/dev/null", "config", "--format", "json"], { env, extendEnv: false });

  const { stdout, stderr } = await config(SECRETS);
  expect(stderr).toBe("");
  const { services } = JSON.parse(stdout);
  for (const { name, args, env } of composeContainers(SECRETS))
    expect([services[name].command, services[name].environment]).toEqual([args, env]);
  for (const name of Object.keys(SECRETS))
    await expect(config({ ...SECRETS, [name]: undefined })).rejects.toThrow(
      new RegExp(`${name}.*Set it in .env`),
    );
});

const moduleOf = ({ apiVersion, kind }) =>
  `${apiVersion.startsWith("keda.sh/") ? "@kubernetes-models/keda" : "kubernetes-models"}/${apiVersion}/${kind}`;

test("what kustomize makes of the manifests, the optional ones too, fits the schemas of Kubernetes and KEDA", async () => {
  const folder = mkdtempSync(join(tmpdir(), "drover-manifests-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const source of ["test/checks/schemas", "deploy/kubernetes"])
    cpSync(source, folder, { recursive: true });
  await execa("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: folder });
  const kustomization = join(folder, "kustomization.yaml");
  writeFileSync(
    kustomization,
    readFileSync(kustomization, "utf8").replaceAll("# - optional/", "- optional/"),
  );

  const { stdout } = await execa(await condaProgram("kubernetes-client", "kubectl"), ["kustomize", folder]);
  const objects = parseAllDocuments(stdout).map((document) => document.toJS());
  expect(objects).toHaveLength(kubernetesObjects().length);
  expect(stdout).not.toMatch(/image: drover$/m);

  const require = createRequire(join(folder, "package.json"));
  for (const object of objects) new (require(moduleOf(object))[object.kind])(object).validate();

  // The validators let an unknown field pass. The types, which come from the same schemas, do not.
  const typed = objects.map(
    (object) =>
      `(${JSON.stringify(object, null, 1)}) satisfies import("${moduleOf(object)}").I${object.kind};`,
  );
  writeFileSync(join(folder, "objects.ts"), typed.join("\n"));
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
  await execa(resolve("node_modules/.bin/tsc"), [...flags, "objects.ts"], { cwd: folder });
});
