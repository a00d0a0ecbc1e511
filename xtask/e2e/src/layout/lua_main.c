/* Runs a small mixed workload on the Lua library and prints its result. */
#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local words = {}\n"
    "for i = 1, 4000 do words[i] = string.format('%x-%d', i * 7919 % 4099, i):upper() end\n"
    "table.sort(words, function(a, b) return a > b end)\n"
    "local sum = 0\n"
    "local each = coroutine.wrap(function() for _, w in ipairs(words) do coroutine.yield(w) end end)\n"
    "for w in each do sum = sum + load('return ' .. w:match('%d+$'))() + #w:gsub('%u', '') end\n"
    "print(sum, words[1])\n";

int main(void) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    return luaL_dostring(state, script);
}
