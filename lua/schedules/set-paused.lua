#!lua flags=allow-oom
-- @include schedules
local schedule = Records.load("schedule", args.id)
if Schedules.isStale(schedule) then return { kind = "stale" } end
Schedules.change(schedule, { paused = args.isPaused, nextAt = args.nextAt or false })
return { kind = "written", view = Schedules.view(schedule) }
