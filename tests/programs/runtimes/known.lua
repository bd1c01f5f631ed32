-- Calls whose counts are known: plain, in tail position, ended by errors, and in coroutines.
local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function countdown(n)
  if n == 0 then return 0 end
  return countdown(n - 1)
end

local function thrower() error("no") end
local function passer() thrower() end

function between()
  os.time()
end

local shop = {}
function shop:sell(...) return select("#", ...) end
local assigned = function() end

local function pause(i) coroutine.yield(i) end
local function producer()
  for i = 1, 3 do pause(i) end
end
local function failing()
  coroutine.yield()
  passer()
end

local function main()
  local sum = fib(15) + countdown(100)
  for _ = 1, 7 do pcall(passer) end
  between()
  for _ = 1, 4 do shop:sell(1, 2) end
  pcall(assigned)
  for _ = 1, 5 do
    for i in coroutine.wrap(producer) do sum = sum + i end
  end
  local doomed = coroutine.create(failing)
  coroutine.resume(doomed)
  between()
  print(sum, coroutine.resume(doomed) == false)
end

main()
