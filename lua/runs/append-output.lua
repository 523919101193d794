#!lua flags=allow-oom
-- @include processes
-- ARGV[2…] are chunks of output. The worker itself dropped `skippedBytes` before them.
local run = Runs.fenced()
if not run then return { kind = "fenced" } end
if not Runs.isNewWrite(run) then return { kind = "written" } end

local owner = Records.load(run.queue == "tasks" and "task" or "process", run.ownerId)
if args.skippedBytes > 0 then Records.add(owner, "outputBytes", args.skippedBytes) end
for i = 2, #ARGV do Output.append(owner, ARGV[i]) end
notify(owner.id)

if #args.matches > 0 and owner.conversationId then
  Processes.noteMatches(owner, args.matches)
  Events.fleet("process.updated", owner.id, { status = owner.status })
  Conversations.advance(Records.load("conversation", owner.conversationId))
end
return { kind = "written" }
