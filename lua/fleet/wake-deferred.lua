#!lua flags=allow-oom
-- @include timers
Timers.wakeDeferred()
return {}
