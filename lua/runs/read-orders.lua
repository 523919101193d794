#!lua flags=no-writes
-- @include runs
-- What others want of a running run.
local run = Runs.fenced()
if not run then return { kind = "fenced" } end

local owner = Records.load(({ processes = "process", turns = "turn", tasks = "task" })[run.queue], run.ownerId)
local conversation = run.queue ~= "processes" and Records.load("conversation", owner.conversationId)
local turn = conversation and Records.load("turn", conversation.turnId)
local orders = { kind = "orders", nudges = count(run.nudges), stop = run.stop, steers = {}, hasInput = count(owner.inputsSent) > 0 }
if turn then
  orders.turnId, orders.isInterrupted = turn.id, turn.isInterrupted ~= nil
  for _, id in ipairs(Words.split(turn.steers)) do
    table.insert(orders.steers, { id = id, text = Records.load("message", id).text })
  end
end
return orders
