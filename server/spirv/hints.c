// Reads what HLSL compilers record about a resource: its HLSL type, and whose counter it is.
#include "server/spirv/module.h"

static struct instruction *find_buffer(const struct module *module, const char *name)
{
    for (struct instruction *item = module->first; item && item->op != SpvOpFunction;
         item = item->next) {
        const char *own = item->op == SpvOpVariable ? module_name(module, item->id, WHOLE) : NULL;
        if (own && strcmp(own, name) == 0 && module_pointee(module, item)->op == SpvOpTypeStruct) {
            return item;
        }
    }
    return NULL;
}

// glslang calls the counter of X "X@count". An optimiser may have dropped X itself.
static void read_counter_name(struct module *module, const struct instruction *variable)
{
    const char *name = module_name(module, variable->id, WHOLE);
    const char *suffix = name ? strrchr(name, '@') : NULL;
    struct hints *hints = &module->ids.items[variable->id].hints;
    if (suffix && suffix != name && strcmp(suffix, "@count") == 0 && !hints->counted) {
        hints->counted_name = arena_print(module->arena, "%.*s", (int)(suffix - name), name);
        hints->counted = find_buffer(module, hints->counted_name);
    }
}

void module_read_hints(struct module *module)
{
    for (struct instruction *item = module->first; item && item->op != SpvOpFunction;
         item = item->next) {
        if (item->op == SpvOpDecorateString && item->operands[1] == SpvDecorationUserTypeGOOGLE) {
            struct hints *hints = &module->ids.items[item->operands[0]].hints;
            hints->user_type = hints->user_type ? hints->user_type : instruction_string(item, 2);
        } else if (item->op == SpvOpDecorateId && item->operands[1] == SpvDecorationCounterBuffer) {
            struct instruction *buffer = module_definition(module, item->operands[0]);
            if (buffer->op == SpvOpVariable) {
                module->ids.items[item->operands[2]].hints.counted = buffer;
            }
        } else if (item->op == SpvOpVariable) {
            read_counter_name(module, item);
        }
    }
}
