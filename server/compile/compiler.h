// The compiler process: it turns one `kernel` request into validated SPIR-V and an interface.
//
// It reads one frame from its socket, whose message is [request, target]:
//   request  the message of the client's `kernel` request, as in docs/protocol.md
//   target   {group_size: [x, y, z], group_threads, group_memory, push_size, uniform_size,
//             uniform_blocks, storage_buffers, sampled_images?, storage_images?, samplers?,
//             loop_limit, loop_checks?, bundle_width?, features: [...]}: the device's limits, and
//             those optional features of it that are switched on, by their Vulkan names
// It answers with one `done` frame, whose result is {interface, push_size, weight, loops, spirv,
// batched}. In that module the entry point is "main", resource i of the interface is binding i of
// set 0, and specialisation constants have their final values. The counters of those resources that
// have one follow, in order.
//   weight   a rough measure of the driver's work in compiling it, in instructions
//   loops    each loop's FILE:LINE. If there are any, the last binding is that of loops/status.h
//   batched  the variant of bundle.h as {spirv}, or {refusal}; nil for a kind of kernel that has
//   none
// If the frame's type is `entries`, the result is {entries}: the names of the file's kernels.
#pragma once

enum {
    COMPILER_SECONDS = 60
};

// Runs a freshly forked process to its end. `socket` is its only descriptor above standard error.
// It confines itself first: see sandbox.h.
_Noreturn void compiler_main(int socket);
