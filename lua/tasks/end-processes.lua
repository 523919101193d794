#!lua flags=allow-oom
-- @include processes
-- Kills the processes of a task's conversation, and reports how many have not ended yet.
local run = Runs.fenced()
if not run then return { live = 0 } end
local conversationId = Records.load("task", run.ownerId).conversationId
if not args.isLooking then Processes.killAllOf(conversationId) end
return { live = call("SCARD", key("live", conversationId)) }
