-- Sends the HTTP requests in a file, each ended by a NUL. Arguments: the file, and "once" if none may be sent twice.
local requests, count, sent, once = {}, 0, 0, false

function init(args)
  once = args[2] == "once"
  local file = assert(io.open(args[1], "rb"))
  for request in file:read("*a"):gmatch("([^%z]+)%z") do
    count = count + 1
    requests[count] = request
  end
  file:close()
end

function request()
  sent = sent + 1
  if once and sent >= count then wrk.thread:stop() end
  return requests[(sent - 1) % count + 1]
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('\n{"requests":%d,"seconds":%f,"p50":%f,"p99":%f,"errors":%d,"ownCpu":%f}\n',
    summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout, os.clock()))
end
