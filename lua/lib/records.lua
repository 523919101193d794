-- A record is the hash `KIND:ID`, and all its fields are strings. Within a script there is one table per
-- record, so a change made in one place is seen in every other.
local Records = {}
local loaded, keyOf = {}, {}

local function toTable(pairsList)
  local fields = {}
  for i = 1, #pairsList, 2 do fields[pairsList[i]] = pairsList[i + 1] end
  return fields
end

local function track(recordKey, record)
  loaded[recordKey], keyOf[record] = record, recordKey
  return record
end

function Records.load(kind, id)
  if not id then return nil end
  local recordKey = key(kind, id)
  if loaded[recordKey] then return loaded[recordKey] end
  local record = toTable(call("HGETALL", recordKey))
  return record.id and track(recordKey, record) or nil
end

-- `false` removes a field, and `true` is stored as "1".
function Records.set(record, changes)
  local written, removed = {}, {}
  for field, value in pairs(changes) do
    local text = value and (value == true and "1" or tostring(value)) or nil
    if text ~= record[field] then
      table.insert(text and written or removed, field)
      if text then table.insert(written, text) end
      record[field] = text
    end
  end
  if #written > 0 then call("HSET", keyOf[record], unpack(written)) end
  if #removed > 0 then call("HDEL", keyOf[record], unpack(removed)) end
end

function Records.add(record, field, amount)
  Records.set(record, { [field] = count(record[field]) + amount })
  return tonumber(record[field])
end

function Records.create(kind, id, fields)
  local record = track(key(kind, id), {})
  fields.id = id
  Records.set(record, fields)
  return record
end

function Records.delete(record)
  call("DEL", keyOf[record])
  loaded[keyOf[record]] = nil
end

function Records.missing(kind, id)
  return refuse("not_found", "There is no " .. kind .. " " .. id .. ". Check the id; ended work is removed after the retention time.")
end
