-- Prints the nanoseconds of CPU time that many small calls took.
local function small(x) return x + 1 end

function handle()
  local total = 0
  for _ = 1, 50 do total = small(total) end
  return {total}
end

local start = os.clock()
for _ = 1, 60000 do handle() end
print(math.floor((os.clock() - start) * 1e9))
