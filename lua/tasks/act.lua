#!lua flags=allow-oom
-- @include tasks views
-- One of the task's actions, if its status is among `allowedIn`. With `runId`, its own agent acts.
local task = Records.load("task", args.id)
if not task then return Records.missing("task", args.id) end
if args.runId and not Runs.fenced() then return refuse("conflict", "This run has ended.") end
if task.lastActionId == args.actionId then return { kind = "done", view = Views.task(task) } end
if not Words.has(args.allowedIn, task.status) then return { kind = "not_now", status = task.status } end

local conversation = Records.load("conversation", task.conversationId)
local refusal = args.profile and Profiles.refuseUnknown(args.profile) or args.comment and conversation and Inbox.refuseFull(conversation)
if refusal then return refusal end

local actions = {}

function actions.block()
  Records.set(task, { wasInReview = task.status == "review" })
  Tasks.block(task, args.detail or "It was blocked, with no reason given.")
end

-- Failures are forgiven only once they are spent, so a pause neither costs nor gains an attempt.
function actions.unblock()
  local wasInReview = task.wasInReview
  if count(task.failures) >= tonumber(task.maxFailures) then Records.set(task, { failures = false }) end
  Records.set(task, { losses = false, checkRounds = false, wasInReview = false })
  if conversation then Records.set(conversation, { wakeups = false }) end
  if wasInReview then Tasks.setStatus(task, "review") else Tasks.release(task) end
end

function actions.assign()
  Tasks.assign(task, { profile = args.profile })
end

function actions.reclaim()
  Tasks.stop(task, "reclaimed")
  Tasks.release(task)
end

function actions.approve()
  Tasks.complete(task)
end

function actions.reject()
  Tasks.comment(task, args.comment)
  Tasks.release(task)
end

function actions.archive()
  Tasks.stop(task, "archived")
  Tasks.close(task, "archived")
end

Records.set(task, { lastActionId = args.actionId })
Tasks.noteChange(task, args.action, args.author, args.detail)
actions[args.action]()
return { kind = "done", view = Views.task(task) }
