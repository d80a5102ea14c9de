// The passes over a validated module, in the order that compilation.c runs them.
#pragma once

#include "server/compile/compilation.h"

typedef enum status pass(struct compilation *compilation, struct error *error);

// For HLSL: gives resources and members the names that the source has for them.
pass pass_restore_hlsl_names;

// Keeps the decorations and names that tell of HLSL types and of counters, as `hints`.
pass pass_read_hints;

// Removes debug information, and hints that mean nothing to a driver. Names stay.
pass pass_strip;

// Keeps the one entry point that the request asks for, and calls it "main".
pass pass_choose_entry;

// Turns specialisation constants into plain ones, with the request's values.
pass pass_specialise;

// Works out the integer and boolean expressions over them, such as arrays' lengths.
pass pass_fold_constants;

// Finds the group size, checks it, and states it as a plain LocalSize.
pass pass_fix_group_size;

// Validates again, since constants can empty an array or make it overrun the next member.
pass pass_check_specialised;

// Sets `used` and `access` on instructions.
pass pass_trace_usage;

// Describes the resources and parameters, and names them.
pass pass_reflect;

// For HLSL: restates the interface with HLSL's rows and columns, and all its unused names.
pass pass_describe_hlsl;

// Removes all that is not `used`.
pass pass_prune;

// Refuses what is not known to be safe, or what the device lacks.
pass pass_check_features;

// Refuses a kernel that is too large for the device, and warns of its limit on loops.
pass pass_check_limits;

// Says which format each storage image takes, and lets those of HLSL take any.
pass pass_settle_formats;

// Makes resource i binding i of set 0, with the counters after them, and marks how each is used.
pass pass_bind;

// For HLSL: makes arithmetic give Direct3D's results where Vulkan promises none.
pass pass_match_direct3d;

// For HLSL: replaces a copy between layouts, which some drivers lack, with its parts.
pass pass_expand_copies;

// Makes variables start at zero, so that no kernel sees what another left behind.
pass pass_zero_variables;

// Keeps indices in range wherever the device's robust access does not.
pass pass_clamp_indices;
