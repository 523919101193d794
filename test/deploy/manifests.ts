// Reads the Compose file and the Kubernetes manifests into one shape: what each container would be started with.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, parseAllDocuments } from "yaml";

const KUBERNETES = "deploy/kubernetes";
const read = (path) => readFileSync(path, "utf8");

export const IMAGE_ENV = Object.fromEntries(
  /^ENV (.*)$/m
    .exec(read("Dockerfile"))[1]
    .split(" ")
    .map((pair) => pair.split("=")),
);

export function composeContainers(dotEnv) {
  const interpolate = (text) =>
    text.replaceAll(/\$\{(\w+)(?::([-?])([^}]*))?\}/g, (_all, name, kind, word) => {
      if (dotEnv[name] === undefined && kind !== "-") throw new Error(`${name} is missing from .env`);
      return dotEnv[name] ?? word;
    });
  const reviver = (_key, value) => (typeof value === "string" ? interpolate(value) : value);
  const { services } = parse(read("docker-compose.yml"), reviver, { merge: true });

  return Object.entries(services).map(([name, { command, environment, volumes, healthcheck, ...rest }]) => {
    const mounts = volumes.map((volume) => volume.split(":")).filter(([source]) => source.startsWith("./"));
    const [kind, ...check] = healthcheck?.test ?? [];
    return {
      name,
      hosts: [name],
      args: command,
      env: environment,
      files: Object.fromEntries(mounts.map(([source, target]) => [target, read(source)])),
      probes: kind ? [{ command: kind === "CMD-SHELL" ? ["sh", "-c", ...check] : check }] : [],
      graceSeconds: parseInt(rest.stop_grace_period ?? "10s"),
    };
  });
}

export const kubernetesObjects = () =>
  readdirSync(KUBERNETES, { recursive: true })
    .filter((file) => file.endsWith(".yaml") && file !== "kustomization.yaml")
    .flatMap((file) => parseAllDocuments(read(join(KUBERNETES, file))).map((document) => document.toJS()));

export const objectOf = (kind, name) =>
  kubernetesObjects().find((object) => object.kind === kind && object.metadata.name === name);

export function kubernetesContainer(kind, name, secret, podIp) {
  const { spec } = objectOf(kind, name);
  const { metadata, spec: pod } = (spec.jobTemplate?.spec ?? spec).template;
  const [container] = pod.containers;
  const services = kubernetesObjects().filter((object) => object.kind === "Service");

  const env = {};
  if (pod.enableServiceLinks !== false)
    for (const { metadata, spec } of services)
      env[`${metadata.name.toUpperCase().replaceAll("-", "_")}_PORT`] =
        `tcp://127.0.0.1:${spec.ports[0].port}`;
  const expand = (text) => text.replaceAll(/\$\((\w+)\)/g, (all, variable) => env[variable] ?? all);
  for (const { name, value, valueFrom: { secretKeyRef, fieldRef } = {} } of container.env) {
    env[name] = secretKeyRef ? secret[secretKeyRef.key] : fieldRef ? podIp : expand(value);
    if (env[name] === undefined && !secretKeyRef.optional)
      throw new Error(`${name} is missing from the Secret`);
  }

  const files = container.volumeMounts.flatMap(({ name, mountPath }) => {
    const configMap = pod.volumes?.find((volume) => volume.name === name).configMap;
    const data = configMap ? objectOf("ConfigMap", configMap.name).data : {};
    return Object.entries(data).map(([file, text]) => [join(mountPath, file), text]);
  });
  const portOf = (port) => container.ports.find(({ name }) => name === port).containerPort;
  const probes = [container.startupProbe, container.livenessProbe, container.readinessProbe].filter(Boolean);
  return {
    name,
    hosts: services
      .filter(({ spec }) => spec.selector.app === metadata.labels.app)
      .map(({ metadata }) => metadata.name),
    args: container.args.map(expand),
    env,
    files: Object.fromEntries(files),
    probes: probes.map(
      ({ exec, httpGet }) => exec ?? { url: `http://127.0.0.1:${portOf(httpGet.port)}${httpGet.path}` },
    ),
    graceSeconds: pod.terminationGracePeriodSeconds ?? 30,
  };
}
