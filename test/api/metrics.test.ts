import { expect, test } from "vitest";
import { callDrover, progress, say } from "../../src/agent/scripted/index.js";
import { drive } from "../cli/driven.js";

test("metrics count demand, times, outcomes, retirements and suppressed notices", async () => {
  const { fleet, env } = await drive({
    workers: 0,
    script: ({ index, newOutputs }) =>
      [
        () => callDrover("process_start", { command: "true", notifyOnComplete: true }),
        () => callDrover("process_wait", { id: JSON.parse(newOutputs[0].text).id }),
        () => progress("This ends without an answer."),
        () => say("Done."),
      ][index](),
  });
  async function scrape() {
    const reply = await fetch(`${env.DROVER_URL}/metrics`, {
      headers: { authorization: `Bearer ${env.DROVER_TOKEN}` },
    });
    expect(reply.headers.get("content-type")).toMatch(/^text\/plain; version=0.0.4/);
    const samples = (await reply.text()).matchAll(/^drover_(\S+) (\S+)$/gm);
    return Object.fromEntries([...samples].map(([, series, value]) => [series, Number(value)]));
  }

  const task = await fleet.addTask({ command: "sleep 0.11; false", maxFailures: 1 });
  const process = await fleet.addProcess("true");
  await fleet.addProcess("true", { pool: "gpu" });
  expect(await scrape()).toMatchObject({
    'demand{pool="default"}': 2,
    'demand{pool="gpu"}': 1,
    'queue_jobs{queue="processes",state="waiting"}': 2,
    'workers{pool="default"}': 0,
    'runs_total{queue="tasks",outcome="failed"}': 0,
    notices_suppressed_total: 0,
  });

  const conversation = await fleet.addConversation();
  await fleet.start();
  await Promise.all([fleet.task(task), fleet.process(process), fleet.ask(conversation, "Go")]);
  const after = await scrape();
  expect(after).toMatchObject({
    'demand{pool="default"}': 0,
    'workers{pool="default"}': 1,
    'tasks{status="blocked"}': 1,
    'runs_total{queue="tasks",outcome="failed"}': 1,
    'runs_total{queue="processes",outcome="completed"}': 2,
    'sessions_retired_total{result="continuing"}': 1,
    'sessions_retired_total{result="incomplete"}': 0,
    notices_suppressed_total: 1,
    'tokens_total{profile="default"}': 440,
    'run_wait_seconds_count{queue="processes"}': 2,
    'run_duration_seconds_bucket{queue="tasks",le="0.1"}': 0,
    'run_duration_seconds_bucket{queue="tasks",le="+Inf"}': 1,
  });
  expect(after['run_duration_seconds_sum{queue="tasks"}']).toBeGreaterThan(0.1);
});
