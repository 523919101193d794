#!lua flags=allow-oom
-- @include runs
-- ARGV[2] is the bundle. A process that outlives its workspace's move to another node must not overwrite it.
local run = Runs.fenced()
if not run or call("HGET", key("workspace", run.workspaceId), "node") ~= run.node then return { kind = "fenced" } end

call("HSET", key("workspace", run.workspaceId), "head", args.head)
if args.diff then call("HSET", key("workspace", run.workspaceId), "diff", args.diff) end
if args.bundle == "new" then call("SET", key("bundle", run.workspaceId), ARGV[2]) end
if args.bundle == "none" then call("DEL", key("bundle", run.workspaceId)) end
return { kind = "written" }
