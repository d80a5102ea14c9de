// Reflection: works out a kernel's interface from its SPIR-V.
//
// What a front end must provide:
// - A set and binding of its own for each resource and counter. Those that share one are one
//   resource, so registers such as t0 and u0 must be set apart.
// - On each variable, the name that the user gave it.
// - For a counter, the CounterBuffer decoration on its buffer X, or the name "X@count".
// - For an image's number of columns, its format or a UserTypeGOOGLE such as "buffer:<float3>".
//   That decoration also tells append and consume buffers, which are otherwise known by their use.
// - Images that go from their variables to their uses only by loads and calls.
#pragma once

#include "server/compile/common/compilation.h"

// Sets `used` and `access` on instructions, then describes and names the resources and parameters.
pass pass_reflect;
