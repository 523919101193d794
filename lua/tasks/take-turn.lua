#!lua flags=allow-oom
-- @include tasks
-- Gives an agent task's run its next turn: the unfinished one, or a new one of the inbox and what the task adds.
-- The task adds its `brief` if the agent has not had it, `checkFeedback` if given, and `goOn` if the agent has
-- left no answer and nothing else waits.
local run = Runs.fenced()
if not run or run.stop then return { kind = "fenced" } end

local task = Records.load("task", run.ownerId)
local conversation = Records.load("conversation", task.conversationId)
local turn = Records.load("turn", conversation.turnId)
local isNew = turn == nil

local own = { brief = not task.isBriefed and args.brief or nil, followUp = args.checkFeedback }
local hasMessages, hasNotices = Conversations.hasMessages(conversation), Notices.areWaiting(conversation)
if task.isBriefed and not own.followUp and not task.answer and (task.lastFailure or not hasMessages) then own.followUp = args.goOn end

if isNew and not own.brief and not own.followUp and not hasMessages then
  local spent = hasNotices and Conversations.wakeupsSpent(conversation)
  if spent then return { kind = "must_block", reason = spent } end
  if not hasNotices then
    return { kind = "idle", answer = task.answer, awaited = Processes.countAwaited(conversation), checkRounds = count(task.checkRounds) }
  end
end

if Tasks.isOverTokens(task) then return { kind = "over_tokens" } end
local hold = Profiles.hold(task.profile)
if hold then return { kind = "held", reason = hold.reason } end

if isNew then
  turn = Conversations.newTurn(conversation)
  Records.set(turn, { isOfTask = true })
  Records.set(task, { isBriefed = true, answer = false, lastFailure = false })
  if args.checkFeedback then Records.add(task, "checkRounds", 1) end
  TurnInput.take(conversation, turn, own)
end
TurnInput.markRunning(turn)
Records.set(turn, { runIds = Words.with(turn.runIds, run.id) })
return { kind = "turn", turn = TurnInput.assignment(conversation, turn, isNew) }
