#!lua flags=allow-oom
-- The first answer stands. A later attempt is given that one in place of its own, which is in ARGV[2].
local claimKey = key("idempotency", args.key)
local seed, answer = unpack(call("HMGET", claimKey, "seed", "answer"))
if seed ~= args.seed then return {} end
if not answer then call("HSET", claimKey, "answer", ARGV[2]) end
return { earlier = answer or nil }
