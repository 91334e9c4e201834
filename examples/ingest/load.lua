-- For wrk: posts events, and writes the id of each one that is acknowledged to the file that its
-- argument names. One in 2,000 is for the device that the directory never answers about.
local acknowledged
local sent = 0

function init(arguments)
  acknowledged = assert(io.open(arguments[1], "a"))
  acknowledged:setvbuf("line")
end

function request()
  sent = sent + 1
  local device = sent % 2000 == 100 and "slow" or "device-" .. sent % 8
  return wrk.format("POST", "/events?device=" .. device, nil, "reading " .. sent)
end

function response(status, _, body)
  if status == 201 then acknowledged:write(body:match('"id":"(.-)"'), "\n") end
end
