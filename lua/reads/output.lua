#!lua flags=no-writes
-- @include output
-- A negative offset counts from the end.
local owner = Records.load(args.kind, args.id)
if not owner then return Records.missing(args.kind, args.id) end
local output = Output.read(owner, args.offset < 0 and math.max(count(owner.outputBytes) + args.offset, 0) or args.offset)
output.status = owner.status
return output
