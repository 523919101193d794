#!lua flags=allow-oom
call("HSET", key("meta"), "retentionMs", string.format("%.0f", args.retentionMs))
return {}
