#!lua flags=allow-oom
-- An attempt was refused. The key is free again once no attempt is left that may have stored something.
local claimKey = key("idempotency", args.key)
if call("HGET", claimKey, "seed") == args.seed and call("HINCRBY", claimKey, "attempts", -1) == 0 then
  call("DEL", claimKey)
end
return {}
