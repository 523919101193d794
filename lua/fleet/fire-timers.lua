#!lua flags=allow-oom
-- @include timers
return { hasMore = Timers.fire() }
