// The passes that check and transform a validated module, in the order that pipeline.c runs them.
#pragma once

#include "server/compile/common/compilation.h"

// Reads the module's `hints`, then removes debug information and those decorations. Names and
// calls of printf stay, and each instruction keeps its line as its `location`.
pass pass_strip;

// Lists the names of the compute entry points. Fails if the module has none.
enum status entry_list_kernels(const struct module *module, string_list *names,
                               struct error *error);

// Keeps the one entry point that the request asks for, and calls it "main".
pass pass_choose_entry;

// Turns specialisation constants into plain ones, with the request's values.
pass pass_specialise;

// Folds the integer and boolean expressions over those constants, such as arrays' lengths.
pass pass_fold_constants;

// Finds the group size, checks it, and states it as a plain LocalSize.
pass pass_resolve_group_size;

// Validates again, since constants can empty an array or make it overrun the next member.
pass pass_check_specialised;

// Replaces each array of resources with a variable for each element.
pass pass_split_resource_arrays;

// Removes dead code: every instruction that reflection did not mark as `used`.
pass pass_prune;

// Refuses what is not known to be safe, or what the device lacks.
pass pass_check_features;

// Replaces depth-compare sampling, which Vulkan promises only for depth formats.
pass pass_emulate_comparisons;

// Refuses a kernel that is too large for the device.
pass pass_check_limits;

// In bytes.
struct memory_use {
    uint64_t group;  // shared variables
    uint64_t thread; // global and local ones
    uint64_t largest_value;
};

struct memory_use limits_measure_memory(const struct module *module);

// Records the format that each storage image requires, and makes HLSL's images formatless.
pass pass_resolve_formats;

// Records which textures each sampler filters, and how images are loaded.
pass pass_describe_sampling;

// Makes resource i binding i of set 0, with the counters after them, and marks how each is used.
pass pass_bind;

// Makes variables start at zero, so that no kernel sees what another left behind.
pass pass_zero_variables;

// Keeps indices in range wherever the device's robust access does not.
pass pass_clamp_indices;
