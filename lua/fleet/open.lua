#!lua flags=allow-oom
-- Marks a new store with its format and an id of its own, and reports those of an existing one.
-- It publishes first, so that a user who may not is refused now, and not half-way through some change.
notify("opened")
local meta = call("HMGET", key("meta"), "format", "installationId")
if meta[1] then return { format = tonumber(meta[1]), installationId = meta[2] } end
local installationId = args.installationId or newId("drover")
call("HSET", key("meta"), "format", args.format, "installationId", installationId)
return { format = args.format, installationId = installationId }
