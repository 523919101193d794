-- @include settle
-- `leases` scores each worker by when its lease runs out, and `runs-of:WORKER` holds its running runs.
local Workers = {}

-- Whatever it still holds is lost. It leaves the lanes first, so that no successor is routed to it.
function Workers.remove(worker, reason)
  call("ZREM", key("leases"), worker.id)
  call("SREM", key("node", worker.node), worker.id)
  Records.delete(worker)
  Outbox.rerouteNode(worker.node)
  local runIds = call("SMEMBERS", key("runs-of", worker.id))
  for _, runId in ipairs(runIds) do Settle.run(Records.load("run", runId), { kind = "lost", reason = reason }) end
  call("HINCRBY", key("meta"), "departures", 1)
  Events.fleet("worker.left", worker.id, worker)
  if #runIds > 0 then notify("repair") end
end
