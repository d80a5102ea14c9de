// How front ends write printf and assert in SPIR-V. compile/sanitize turns them into code.
//
// printf is the instruction of NonSemantic.DebugPrintf. An assertion that is false reaches a printf
// whose format is ASSERTION_PREFIX and then, if the front end knows it, the condition's text.
#pragma once

#include "server/compile/common/string_list.h"
#include "server/spirv/module.h"

#define ASSERTION_PREFIX "kiln:assert:"

// Whether it imports that set, or is the extension that it needs.
static inline bool instruction_is_for_debug_calls(const struct instruction *instruction)
{
    if (instruction->op != SpvOpExtension && instruction->op != SpvOpExtInstImport) {
        return false;
    }
    const char *name = instruction_string(instruction, 0);
    return strcmp(name, "SPV_KHR_non_semantic_info") == 0 ||
           strcmp(name, "NonSemantic.DebugPrintf") == 0;
}
