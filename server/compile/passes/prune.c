// Removes the functions, variables, types and constants that the entry point does not use.
#include "server/compile/passes/passes.h"

// Capabilities that only a module's other stages can have asked for.
static bool is_for_graphics(SpvCapability capability)
{
    return capability == SpvCapabilityGeometry || capability == SpvCapabilityTessellation ||
           capability == SpvCapabilityClipDistance || capability == SpvCapabilityCullDistance ||
           capability == SpvCapabilitySampleRateShading ||
           capability == SpvCapabilityDrawParameters;
}

// Capabilities of image types that reflection refuses, so any image that needs one is unused.
static bool is_for_unused_image(SpvCapability capability)
{
    return capability == SpvCapabilityImageMSArray ||
           capability == SpvCapabilityStorageImageMultisample;
}

static bool is_needed(const struct module *module, const struct instruction *instruction)
{
    switch (instruction->op) {
    case SpvOpCapability:
        return !is_for_graphics(instruction->operands[0]) &&
               !is_for_unused_image(instruction->operands[0]);
    case SpvOpExtension:
    case SpvOpMemoryModel:
    case SpvOpEntryPoint:
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        return true;
    default:
        return instruction_is_annotation(instruction)
                   ? module_definition(module, instruction->operands[0])->used
                   : instruction->used;
    }
}

// Removes the unused variables from the entry point's interface list.
static void prune_entry(const struct module *module, struct instruction *entry)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < entry->count; i++) {
        if (!entry->is_id[i] || module_definition(module, entry->operands[i])->used) {
            entry->operands[kept++] = entry->operands[i];
        }
    }
    entry->count = kept;
}

enum status pass_prune(struct compilation *compilation, struct error *error)
{
    (void)error;
    struct module *module = &compilation->module;
    prune_entry(module, compilation->entry);
    for (struct instruction *item = module->first; item; item = item->next) {
        if (!is_needed(module, item)) {
            module_remove(item);
        }
    }
    return STATUS_OK;
}
