// Restores the HLSL source's names and matrix shapes in the module and in its interface.
#include "server/compile/hlsl/hlsl.h"
#include "server/compile/hlsl/rewrite.h"

static void name_block(struct module *module, const struct instruction *variable, const char *name)
{
    uint32_t type = module_pointee(module, variable)->id;
    const char *type_name = module_name(module, type, WHOLE);
    bool is_loose = after_prefix(type_name, "GlobalParams");
    if (is_loose || after_prefix(type_name, "SLANG_ParameterGroup_")) {
        // The members of a cbuffer are global names, as those of a block with no instance are.
        module_rename(module, type, WHOLE, is_loose ? "$Globals" : name);
        module_rename(module, variable->id, WHOLE, "");
    } else {
        module_rename(module, type, WHOLE, "");
    }
}

static void name_variable(const struct shader *shader, struct module *module,
                          const struct instruction *variable, const char *name)
{
    struct hints *hints = &module->ids.items[variable->id].hints;
    const char *part = strrchr(name, '.');
    if (after_prefix(name, COUNTER_OF)) {
        name = arena_print(module->arena, "%s@count", after_prefix(name, COUNTER_OF));
    } else if (part) {
        name = arena_print(module->arena, "%.*s%s", (int)(part - name), name,
                           strcmp(part, ".counter") == 0 ? "@count" : "");
    }
    module_rename(module, variable->id, WHOLE, name);

    SpvOp type = module_pointee(module, variable)->op;
    if (type == SpvOpTypeStruct) {
        name_block(module, variable, name);
    }
    for (size_t i = 0; type == SpvOpTypeImage && i < shader->resources.count; i++) {
        const struct hlsl_resource *resource = &shader->resources.items[i];
        if (strcmp(rewrite_restore_names(module->arena, resource->name), name) == 0) {
            hints->user_type = arena_print(module->arena, "image:<%s>", resource->element);
        }
    }
}

// Slang wraps arrays, and the contents of buffers, in structs of one member.
static void name_members(struct module *module, const struct instruction *type)
{
    bool is_wrapper = after_prefix(module_name(module, type->id, WHOLE), "_Array_") ||
                      after_prefix(module_name(module, type->id, WHOLE), "_MatrixStorage_") ||
                      after_prefix(module_name(module, type->id, 0), "__member");
    module->ids.items[type->id].hints.is_wrapper = is_wrapper;
    for (uint32_t i = 0; i < type->count; i++) {
        const char *name = module_name(module, type->id, i);
        if (name && (is_wrapper || after_prefix(name, RENAMED))) {
            module_rename(module, type->id, i,
                          is_wrapper ? "" : rewrite_restore_names(module->arena, name));
        }
    }
}

enum status pass_restore_hlsl_names(struct compilation *compilation, struct error *error)
{
    (void)error;
    struct module *module = &compilation->module;
    for (struct instruction *item = module->first; compilation->hlsl && item->op != SpvOpFunction;
         item = item->next) {
        const char *name = item->op == SpvOpVariable ? module_name(module, item->id, WHOLE) : NULL;
        if (item->op == SpvOpTypeStruct) {
            name_members(module, item);
        } else if (name && item->operands[0] != SpvStorageClassPrivate &&
                   item->operands[0] != SpvStorageClassWorkgroup) {
            name_variable(compilation->hlsl, module, item,
                          rewrite_restore_names(module->arena, name));
        }
    }
    return STATUS_OK;
}

// Slang maps an HLSL row to a SPIR-V column.
static void transpose(field_list *fields)
{
    for (size_t i = 0; i < fields->count; i++) {
        struct field old = fields->items[i];
        if (old.rows > 1) {
            fields->items[i].rows = old.columns;
            fields->items[i].columns = old.rows;
            fields->items[i].row_stride = old.column_stride;
            fields->items[i].column_stride = old.row_stride;
        }
    }
}

// Lists a declared name as unused if the interface lacks it, since Slang drops unused globals.
static void add_if_unused(struct compilation *compilation, const char *name)
{
    struct interface *interface = &compilation->interface;
    bool is_known = string_list_has(&interface->unused, name);
    for (size_t i = 0; i < interface->resources.count; i++) {
        is_known |= string_list_has(&interface->resources.items[i].names, name);
    }
    for (size_t i = 0; i < interface->parameters.count; i++) {
        const string_list *names = &interface->parameters.items[i].names;
        const char *rest = after_prefix(names->items[0], name);
        is_known |= string_list_has(names, name) || (rest && strchr(".[", *rest));
    }
    if (!is_known) {
        *arena_push(compilation->arena, &interface->unused) = name;
    }
}

enum status pass_describe_hlsl(struct compilation *compilation, struct error *error)
{
    (void)error;
    struct interface *interface = &compilation->interface;
    if (compilation->hlsl) {
        interface->name = rewrite_restore_names(compilation->arena, compilation->hlsl->entry);
        const string_list *declared = &compilation->hlsl->host_names;
        for (size_t i = 0; i < declared->count; i++) {
            add_if_unused(compilation,
                          rewrite_restore_names(compilation->arena, declared->items[i]));
        }
        transpose(&interface->parameters);
        for (size_t i = 0; i < interface->resources.count; i++) {
            transpose(&interface->resources.items[i].fields);
        }
    }
    return STATUS_OK;
}
