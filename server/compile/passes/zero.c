// Gives a null initialiser to every workgroup, private and function variable that has none.
#include "server/compile/passes/passes.h"

static void zero_variable(struct module *module, struct instruction *variable)
{
    SpvStorageClass storage = variable->operands[0];
    bool has_initialiser = variable->count > 1;
    if (!has_initialiser &&
        (storage == SpvStorageClassWorkgroup || storage == SpvStorageClassPrivate ||
         storage == SpvStorageClassFunction)) {
        uint32_t null = module_null(module, module_pointee(module, variable)->id);
        module_rewrite(module, variable, SpvOpVariable, OPERANDS(LITERAL(storage), ID(null)));
    }
}

enum status pass_zero_variables(struct compilation *compilation, struct error *error)
{
    (void)error;
    struct module *module = &compilation->module;
    bool in_functions = false;
    for (struct instruction *item = module->first; item; item = item->next) {
        in_functions |= item->op == SpvOpFunction;
        // An optimiser leaves OpUndef where a variable was read before it was written.
        if (item->op == SpvOpUndef && in_functions) {
            uint32_t null = module_null(module, item->type);
            module_rewrite(module, item, SpvOpCopyObject, OPERANDS(ID(null)));
        } else if (item->op == SpvOpUndef) {
            module_rewrite(module, item, SpvOpConstantNull, NULL, 0);
        } else if (item->op == SpvOpVariable) {
            zero_variable(module, item);
        }
    }
    return STATUS_OK;
}
