// Rewrites a finished kernel so that one dispatch runs it for many jobs.
#include "server/compile/bundle.h"

#include "server/spirv/binary.h"

enum {
    Z = 2,
    LIST_WORDS = 32, // which fill the push constants that every device has
    FIRST_VERSION_WITH_STORAGE_BUFFERS = 0x00010300,
    FIRST_VERSION_THAT_LISTS_ALL_VARIABLES = 0x00010400,
    // Parsing allocates for every id below the header's bound, however small the module is.
    MOST_IDS = 1 << 18,
};

struct bundling {
    struct module module;
    struct bundle_shape shape;
    struct instruction *entry;
    struct instruction *functions; // the first function
    struct instruction *group_id;
    uint32_t list; // the variable that has each job's first entry
    uint32_t uint_type;
};

static uint32_t add_global(struct bundling *bundling, struct instruction *instruction)
{
    return module_insert_before(&bundling->module, bundling->functions, instruction);
}

static uint32_t pointer_to(struct module *module, SpvStorageClass storage, uint32_t type)
{
    return module_type(module, SpvOpTypePointer, OPERANDS(LITERAL(storage), ID(type)));
}

static void insert_operand(struct module *module, struct instruction *instruction, uint32_t index,
                           uint32_t id)
{
    struct operand *operands =
        arena_allocate(module->arena, instruction->count + 1, sizeof *operands);
    for (uint32_t i = 0; i < instruction->count; i++) {
        operands[i + (i >= index)] =
            (struct operand){instruction->operands[i], instruction->is_id[i]};
    }
    operands[index] = ID(id);
    module_rewrite(module, instruction, instruction->op, operands, instruction->count + 1);
}

// Whether the built-in's z holds the job's index, or the number of jobs, in a batched dispatch.
static bool has_job_in_z(SpvBuiltIn which)
{
    return which == SpvBuiltInWorkgroupId || which == SpvBuiltInGlobalInvocationId ||
           which == SpvBuiltInNumWorkgroups;
}

// The built-in that decorates `id` if has_job_in_z holds for it, and otherwise 0.
static SpvBuiltIn job_built_in(const struct module *module, uint32_t id)
{
    SpvBuiltIn which = module_decoration(module, id, WHOLE, SpvDecorationBuiltIn);
    return has_job_in_z(which) ? which : 0;
}

// False if the annotation puts such a built-in on anything but a vector variable of its own.
static bool is_plain_declaration(const struct module *module, const struct instruction *annotation)
{
    if (annotation->op == SpvOpMemberDecorate) {
        return annotation->operands[2] != SpvDecorationBuiltIn ||
               !has_job_in_z(annotation->operands[3]);
    }
    if (annotation->op != SpvOpDecorate || annotation->operands[1] != SpvDecorationBuiltIn) {
        return true;
    }
    const struct instruction *target = module_definition(module, annotation->operands[0]);
    SpvBuiltIn which = job_built_in(module, target->id);
    if (!which) {
        return !has_job_in_z(annotation->operands[2]);
    }
    return which == annotation->operands[2] && target->op == SpvOpVariable &&
           module_pointee(module, target)->op == SpvOpTypeVector;
}

// The built-in's z if the job were dispatched alone: a count of 1, or an index of 0.
static uint32_t unbatched_z(struct module *module, SpvBuiltIn which, uint32_t type)
{
    return module_constant(module, type, which == SpvBuiltInNumWorkgroups);
}

static void hide_in_vector(struct module *module, struct instruction *load, SpvBuiltIn which)
{
    uint32_t z = unbatched_z(module, which, module_definition(module, load->type)->operands[0]);
    uint32_t real =
        module_emit(module, load, SpvOpLoad, load->type, OPERANDS(ID(load->operands[0])));
    module_rewrite(module, load, SpvOpCompositeInsert, OPERANDS(ID(z), ID(real), LITERAL(Z)));
}

// Makes a load of such a built-in see the unbatched z. False if the operand is used in any other
// way than a load, or an access chain with a constant index.
static bool hide_z(struct module *module, struct instruction *item, uint32_t operand)
{
    uint32_t id = item->operands[operand];
    const struct instruction *pointer = module_definition(module, id);
    SpvBuiltIn which =
        job_built_in(module, instruction_is_access_chain(pointer) ? pointer->operands[0] : id);
    uint64_t axis = 0;
    if (!which) {
        return true;
    }
    if (instruction_is_access_chain(item)) {
        return item->count == 2 && module_constant_bits(module, item->operands[1], 0, &axis);
    }
    if (item->op != SpvOpLoad) {
        return false;
    }
    if (!instruction_is_access_chain(pointer)) {
        hide_in_vector(module, item, which);
    } else if (module_constant_bits(module, pointer->operands[1], 0, &axis) && axis == Z) {
        module_rewrite(module, item, SpvOpCopyObject,
                       OPERANDS(ID(unbatched_z(module, which, item->type))));
    }
    return true;
}

static enum status hide_job_index(struct bundling *bundling, struct error *error)
{
    for (struct instruction *annotation = bundling->module.first; annotation != bundling->functions;
         annotation = annotation->next) {
        if (!is_plain_declaration(&bundling->module, annotation)) {
            return error_set(error, STATUS_UNSUPPORTED,
                             "its id is not declared as a variable of its own");
        }
    }
    for (struct instruction *item = bundling->functions; item; item = item->next) {
        SpvOp op = item->op;
        for (uint32_t i = 0; item->op == op && i < item->count; i++) {
            if (item->is_id[i] && !hide_z(&bundling->module, item, i)) {
                return error_set(error, STATUS_UNSUPPORTED,
                                 "it passes a pointer to its id on, or picks an axis as it runs");
            }
        }
    }
    return STATUS_OK;
}

static void require_group_id(struct bundling *bundling)
{
    struct module *module = &bundling->module;
    for (uint32_t i = 0; i < bundling->entry->count; i++) {
        uint32_t id = bundling->entry->operands[i];
        if (bundling->entry->is_id[i] && job_built_in(module, id) == SpvBuiltInWorkgroupId) {
            bundling->group_id = module_definition(module, id);
            return;
        }
    }
    uint32_t vector =
        module_type(module, SpvOpTypeVector, OPERANDS(ID(bundling->uint_type), LITERAL(3)));
    bundling->group_id =
        module_make(module, SpvOpVariable, pointer_to(module, SpvStorageClassInput, vector),
                    OPERANDS(LITERAL(SpvStorageClassInput)));
    uint32_t id = add_global(bundling, bundling->group_id);
    module_decorate_number(module, id, SpvDecorationBuiltIn, SpvBuiltInWorkgroupId);
    insert_operand(module, bundling->entry, bundling->entry->count, id);
}

static uint32_t emit_job_index(struct bundling *bundling, struct instruction *place)
{
    struct module *module = &bundling->module;
    const struct instruction *vector = module_pointee(module, bundling->group_id);
    uint32_t group =
        module_emit(module, place, SpvOpLoad, vector->id, OPERANDS(ID(bundling->group_id->id)));
    return module_emit(module, place, SpvOpCompositeExtract, vector->operands[0],
                       OPERANDS(ID(group), LITERAL(Z)));
}

static uint32_t emit_with_constant(struct bundling *bundling, struct instruction *place, SpvOp op,
                                   uint32_t value, uint32_t constant)
{
    struct module *module = &bundling->module;
    uint32_t type = bundling->uint_type;
    return module_emit(module, place, op, type,
                       OPERANDS(ID(value), ID(module_constant(module, type, constant))));
}

// The index in the table of this group's job's binding.
static uint32_t emit_entry(struct bundling *bundling, struct instruction *place, uint32_t binding)
{
    struct module *module = &bundling->module;
    uint32_t type = bundling->uint_type;
    uint32_t job = emit_job_index(bundling, place);
    uint32_t word = emit_with_constant(bundling, place, SpvOpShiftRightLogical, job, 1);
    uint32_t half = emit_with_constant(bundling, place, SpvOpBitwiseAnd, job, 1);
    uint32_t shift = emit_with_constant(bundling, place, SpvOpIMul, half, 16);
    uint32_t pointer = module_emit(
        module, place, SpvOpAccessChain, pointer_to(module, SpvStorageClassPushConstant, type),
        OPERANDS(ID(bundling->list), ID(module_constant(module, type, 0)), ID(word)));
    uint32_t pair = module_emit(module, place, SpvOpLoad, type, OPERANDS(ID(pointer)));
    uint32_t shifted =
        module_emit(module, place, SpvOpShiftRightLogical, type, OPERANDS(ID(pair), ID(shift)));
    uint32_t first = emit_with_constant(bundling, place, SpvOpBitwiseAnd, shifted, UINT16_MAX);
    return emit_with_constant(bundling, place, SpvOpIAdd, first, binding);
}

static void index_by_job(struct bundling *bundling, struct instruction *item, uint32_t operand,
                         uint32_t element_pointer, uint32_t binding)
{
    struct module *module = &bundling->module;
    uint32_t entry = emit_entry(bundling, item, binding);
    if (instruction_is_access_chain(item)) {
        insert_operand(module, item, 1, entry);
        return;
    }
    item->operands[operand] = module_emit(module, item, SpvOpAccessChain, element_pointer,
                                          OPERANDS(ID(item->operands[operand]), ID(entry)));
}

static void make_array(struct bundling *bundling, struct instruction *variable)
{
    struct module *module = &bundling->module;
    uint32_t element_pointer = variable->type;
    uint32_t binding = module_decoration(module, variable->id, WHOLE, SpvDecorationBinding);
    module_set_binding(module, variable->id, 0);
    uint32_t width = module_constant(module, bundling->uint_type, bundling->shape.width);
    uint32_t array = module_type(module, SpvOpTypeArray,
                                 OPERANDS(ID(module_pointee(module, variable)->id), ID(width)));
    variable->type = pointer_to(module, variable->operands[0], array);
    // Move the variable, since it must be declared after its new type.
    variable->previous->next = variable->next;
    variable->next->previous = variable->previous;
    add_global(bundling, variable);

    for (struct instruction *item = bundling->functions; item; item = item->next) {
        for (uint32_t i = 0; i < item->count; i++) {
            if (item->is_id[i] && item->operands[i] == variable->id) {
                index_by_job(bundling, item, i, element_pointer, binding);
            }
        }
    }
}

// Uniform blocks and push constants keep their layout, which suits a storage buffer too.
static void make_storage_buffer(struct bundling *bundling, struct instruction *variable)
{
    struct module *module = &bundling->module;
    uint32_t block = module_pointee(module, variable)->id;
    if (variable->operands[0] == SpvStorageClassPushConstant) {
        module_set_binding(module, variable->id, bundling->shape.push_binding);
    }
    if (variable->operands[0] != SpvStorageClassStorageBuffer &&
        !module_is_decorated(module, block, WHOLE, SpvDecorationBufferBlock)) {
        module_decorate(module, variable->id, WHOLE, SpvDecorationNonWritable);
    }
}

static void add_list(struct bundling *bundling)
{
    struct module *module = &bundling->module;
    uint32_t length = module_constant(module, bundling->uint_type, LIST_WORDS);
    uint32_t array =
        add_global(bundling, module_make(module, SpvOpTypeArray, 0,
                                         OPERANDS(ID(bundling->uint_type), ID(length))));
    uint32_t block =
        add_global(bundling, module_make(module, SpvOpTypeStruct, 0, OPERANDS(ID(array))));
    module_decorate_number(module, array, SpvDecorationArrayStride, sizeof(uint32_t));
    module_decorate(module, block, WHOLE, SpvDecorationBlock);
    module_emit(module, module->ids.items[block].annotations, SpvOpMemberDecorate, 0,
                OPERANDS(ID(block), LITERAL(0), LITERAL(SpvDecorationOffset), LITERAL(0)));
    bundling->list =
        add_global(bundling, module_make(module, SpvOpVariable,
                                         pointer_to(module, SpvStorageClassPushConstant, block),
                                         OPERANDS(LITERAL(SpvStorageClassPushConstant))));
    if (module->version >= FIRST_VERSION_THAT_LISTS_ALL_VARIABLES) {
        insert_operand(module, bundling->entry, bundling->entry->count, bundling->list);
    }
}

static bool has_buffer_storage(const struct instruction *item)
{
    return (item->op == SpvOpVariable || item->op == SpvOpTypePointer) &&
           (item->operands[0] == SpvStorageClassStorageBuffer ||
            item->operands[0] == SpvStorageClassUniform ||
            item->operands[0] == SpvStorageClassPushConstant);
}

static void make_arrays(struct bundling *bundling)
{
    struct module *module = &bundling->module;
    ARRAY(struct instruction *) buffers = {0};
    for (struct instruction *item = module->first; item != bundling->functions; item = item->next) {
        if (has_buffer_storage(item) && item->op == SpvOpVariable) {
            make_storage_buffer(bundling, item);
            *arena_push(module->arena, &buffers) = item;
        }
    }
    for (struct instruction *item = module->first; item != bundling->functions; item = item->next) {
        if (has_buffer_storage(item)) {
            item->operands[0] = SpvStorageClassStorageBuffer;
        } else if (item->op == SpvOpDecorate && item->operands[1] == SpvDecorationBufferBlock) {
            item->operands[1] = SpvDecorationBlock;
        }
    }
    add_list(bundling);
    for (size_t i = 0; i < buffers.count; i++) {
        make_array(bundling, buffers.items[i]);
    }
}

static void prepare(struct bundling *bundling)
{
    struct module *module = &bundling->module;
    for (bundling->functions = module->first; bundling->functions->op != SpvOpFunction;
         bundling->functions = bundling->functions->next) {
        bundling->entry =
            bundling->functions->op == SpvOpEntryPoint ? bundling->functions : bundling->entry;
    }
    module_insert_after(
        module, module->first,
        module_make(module, SpvOpCapability, 0,
                    OPERANDS(LITERAL(SpvCapabilityStorageBufferArrayDynamicIndexing))));
    if (module->version < FIRST_VERSION_WITH_STORAGE_BUFFERS) {
        module->version = FIRST_VERSION_WITH_STORAGE_BUFFERS;
    }
    bundling->uint_type = module_type(module, SpvOpTypeInt, OPERANDS(LITERAL(32), LITERAL(0)));
}

enum status bundle_rewrite(struct text spirv, struct bundle_shape shape, struct writer *result,
                           struct error *error)
{
    if (binary_id_bound(spirv) > MOST_IDS) {
        return error_set(error, STATUS_OVER_LIMIT, "its SPIR-V numbers ids past %d", MOST_IDS);
    }
    struct arena arena = {0};
    struct bundling bundling = {.shape = shape};
    if (!binary_read(spirv, &arena, &bundling.module, error)) {
        prepare(&bundling);
        hide_job_index(&bundling, error);
    }
    if (!error->status) {
        require_group_id(&bundling);
        make_arrays(&bundling);
    }
    if (!error->status && !binary_write(&bundling.module, &spirv, error)) {
        writer_raw(result, spirv.data, spirv.size);
    }
    arena_free(&arena);
    return result->failed ? error_no_memory(error) : error->status;
}
