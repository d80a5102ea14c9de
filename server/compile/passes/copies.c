// Expands each OpCopyLogical, with which Slang reads a struct or an array out of a buffer. Mesa
// 22.3 refuses the instruction unless its two types are the same.
#include "server/compile/passes/passes.h"

enum {
    MOST_PARTS = 60000 // an instruction can have just under 65,536 operands
};

struct copy {
    struct module *module;
    struct instruction *place;
    size_t parts_left;
};

// Gives `value` as a `type`, which differs from its own only in layout. 0 if it is too large.
static uint32_t rebuild(struct copy *copy, uint32_t value, uint32_t type)
{
    struct module *module = copy->module;
    const struct instruction *from = module_type_of(module, value);
    const struct instruction *to = module_definition(module, type);
    if (from == to) {
        return value;
    }
    bool is_struct = to->op == SpvOpTypeStruct;
    uint64_t count = is_struct ? to->count : module_length(module, to);
    if (count > copy->parts_left) {
        return 0;
    }
    copy->parts_left -= count;
    struct operand *parts = arena_allocate(module->arena, count + 1, sizeof *parts);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = is_struct ? i : 0;
        uint32_t part = module_emit(module, copy->place, SpvOpCompositeExtract,
                                    from->operands[slot], OPERANDS(ID(value), LITERAL(i)));
        parts[i] = ID(rebuild(copy, part, to->operands[slot]));
        if (!parts[i].word) {
            return 0;
        }
    }
    return module_emit(module, copy->place, SpvOpCompositeConstruct, type, parts, count);
}

enum status pass_expand_copies(struct compilation *compilation, struct error *error)
{
    struct module *module = &compilation->module;
    for (struct instruction *item = module->first; compilation->hlsl && item; item = item->next) {
        if (item->op != SpvOpCopyLogical) {
            continue;
        }
        uint32_t result =
            rebuild(&(struct copy){module, item, MOST_PARTS}, item->operands[0], item->type);
        if (!result) {
            return error_set(error, STATUS_OVER_LIMIT,
                             "it copies a value of over %d parts out of a buffer: index it there",
                             MOST_PARTS);
        }
        module_rewrite(module, item, SpvOpCopyObject, OPERANDS(ID(result)));
    }
    return STATUS_OK;
}
