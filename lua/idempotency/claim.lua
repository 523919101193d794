#!lua flags=allow-oom
-- `idempotency:KEY` binds a key to one request, and to the seed from which that request's ids are made.
-- It is allowed in a full Redis, where killing and archiving must still work.
local claimKey = key("idempotency", args.key)
local fingerprint, seed, answer = unpack(call("HMGET", claimKey, "fingerprint", "seed", "answer"))
if fingerprint and fingerprint ~= args.fingerprint then return { kind = "mismatch" } end
if answer then return { kind = "answered", answer = answer } end

if not fingerprint then
  seed = args.nonce
  call("HSET", claimKey, "fingerprint", args.fingerprint, "seed", seed)
  call("PEXPIRE", claimKey, args.keptMs)
end
call("HINCRBY", claimKey, "attempts", 1)
return { kind = "claimed", seed = seed }
