#!lua flags=allow-oom
-- @include workers
-- After an outage of Redis every lease has run out, though the workers are well. So a worker is first marked
-- suspect, and removed only if it has still not renewed after `graceMs`. A much older mark may itself be from
-- before an outage, and starts afresh.
local suspects = 0
for _, id in ipairs(call("ZRANGE", key("leases"), "-inf", now, "BYSCORE")) do
  local worker = Records.load("worker", id)
  local suspectMs = worker.suspectAt and now - worker.suspectAt
  if suspectMs and suspectMs >= args.graceMs and suspectMs <= 2 * args.graceMs then
    Workers.remove(worker, "Its worker stopped renewing its lease.")
  else
    if not suspectMs or suspectMs > 2 * args.graceMs then Records.set(worker, { suspectAt = now }) end
    suspects = suspects + 1
  end
end
call("HSET", key("meta"), "lastTickAt", now)
return { suspects = suspects }
