import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";

/** Runs a program in the installation's folder, and gives what it printed. */
export type Run = (program: string, args: string[]) => Promise<string>;

export interface Installed {
  bin: string;
  /** Folders of shared libraries that the system does not know. */
  libraries: string[];
}

export interface Source {
  /** The program that must be on PATH. */
  tool: string;
  install(folder: string, run: Run): Promise<Installed>;
}

/**
 * Unpacks the distribution's packages instead of installing them. That needs no root and no password, and starts
 * no service on port 6379, as the redis-server package would.
 */
async function unpackWithApt(folder: string, run: Run): Promise<Installed> {
  const state = join(folder, "apt");
  mkdirSync(join(state, "partial"), { recursive: true });
  const apt = (...args: string[]): Promise<string> =>
    run("apt-get", [...args, "-o", `Dir::State::Lists=${state}`, "-o", `Dir::Cache=${state}`]);

  // One broken source fails the update, though the others were read. The next step tells whether that matters.
  await apt("update").catch(() => {});
  const plan = await apt("install", "--simulate", "--no-install-recommends", "redis-tools");
  const missing = [...plan.matchAll(/^Inst (\S+)/gm)].flatMap(([, name]) => name ?? []);
  await apt("download", ...new Set(["redis-tools", ...missing]));
  for (const file of readdirSync(folder).filter((name) => name.endsWith(".deb"))) {
    await run("dpkg-deb", ["--extract", file, "."]);
    rmSync(join(folder, file));
  }
  rmSync(state, { recursive: true });

  // Debian ships the server under this name; it acts by the name that it is called by.
  symlinkSync("redis-check-rdb", join(folder, "usr/bin/redis-server"));
  const libraries = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => /^(usr\/)?lib\/[^/]+-linux-[^/]+$/.test(path))
    .map((path) => join(folder, path));
  return { bin: join(folder, "usr/bin"), libraries };
}

async function installWithHomebrew(_folder: string, run: Run): Promise<Installed> {
  await run("brew", ["install", "redis"]);
  return { bin: join(await run("brew", ["--prefix", "redis"]), "bin"), libraries: [] };
}

const condaForge = (tool: string): Source => ({
  tool,
  async install(folder, run) {
    const prefix = join(folder, "env");
    await run(tool, [
      "create",
      "-y",
      "-p",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
      "redis-server>=7",
    ]);
    return { bin: join(prefix, "bin"), libraries: [] };
  },
});

/** In the order in which they are tried. */
export const SOURCES: Source[] = [
  { tool: "apt-get", install: unpackWithApt },
  { tool: "brew", install: installWithHomebrew },
  ...["micromamba", "mamba", "conda"].map(condaForge),
];
