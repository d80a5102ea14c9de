// Resolves the format of each storage image. GLSL and SPIR-V declare theirs. HLSL has none, since
// Direct3D goes by the texture that is bound, so the front end's guesses are removed.
#include "server/compile/passes/passes.h"
#include "server/compile/reflect/declaration.h"
#include "server/spirv/flow.h"

static const struct {
    enum access access;
    SpvCapability capability;
    const char *feature;
} formatless[] = {
    {ACCESS_READ, SpvCapabilityStorageImageReadWithoutFormat,
     "shaderStorageImageReadWithoutFormat"},
    {ACCESS_WRITE, SpvCapabilityStorageImageWriteWithoutFormat,
     "shaderStorageImageWriteWithoutFormat"},
};

// What the kernel does with an image. Its variable and all that is loaded from that share a type.
struct needs {
    unsigned access;
    uint32_t columns;
};

static struct needs *unify_needs(const struct compilation *compilation)
{
    const struct module *module = &compilation->module;
    struct needs *needs = arena_allocate(module->arena, module->ids.count, sizeof *needs);
    for (size_t i = 0; i < compilation->interface.resources.count; i++) {
        const struct resource *resource = &compilation->interface.resources.items[i];
        for (size_t j = 0; resource->is_storage && j < resource->variables.count; j++) {
            needs[resource->variables.items[j]->id] =
                (struct needs){resource->access, resource->fields.items[0].columns};
        }
    }
    flow_list flows = flow_find(module);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = flows.count; i-- > 0;) {
            struct needs *a = &needs[flows.items[i].source->id];
            struct needs *b = &needs[flows.items[i].result->id];
            changed |= a->access != b->access || a->columns != b->columns;
            a->access |= b->access;
            a->columns = a->columns > b->columns ? a->columns : b->columns;
            *b = *a;
        }
    }
    return needs;
}

// NULL if the device can do all of `access` without a format.
static const char *missing_feature(const struct target *target, unsigned access)
{
    for (size_t i = 0; i < COUNT_OF(formatless); i++) {
        if (access & formatless[i].access && !target_has(target, formatless[i].feature)) {
            return formatless[i].feature;
        }
    }
    return NULL;
}

static SpvImageFormat choose_format(const struct compilation *compilation,
                                    const struct instruction *image, struct needs needs)
{
    static const SpvImageFormat guesses[][3] = {
        {SpvImageFormatR32ui, SpvImageFormatRg32ui, SpvImageFormatRgba32ui},
        {SpvImageFormatR32i, SpvImageFormatRg32i, SpvImageFormatRgba32i},
        {SpvImageFormatR32f, SpvImageFormatRg32f, SpvImageFormatRgba32f},
    };
    const struct instruction *scalar =
        module_definition(&compilation->module, image->operands[IMAGE_SCALAR]);
    const SpvImageFormat *guess = guesses[scalar->op == SpvOpTypeFloat ? 2 : scalar->operands[1]];
    if (needs.access & ACCESS_ATOMIC) {
        return guess[0];
    }
    if (!missing_feature(&compilation->target, needs.access)) {
        return SpvImageFormatUnknown;
    }
    if (declaration_texel_format(image->operands[IMAGE_FORMAT])) {
        return image->operands[IMAGE_FORMAT];
    }
    return guess[needs.columns > 2 ? 2 : needs.columns - 1];
}

// The copy goes straight after the original, so that it precedes every possible use.
static struct instruction *copy_type(struct module *module, struct instruction *type)
{
    struct operand *operands = arena_allocate(module->arena, type->count, sizeof *operands);
    for (uint32_t i = 0; i < type->count; i++) {
        operands[i] = (struct operand){type->operands[i], type->is_id[i]};
    }
    struct instruction *copy = module_make(module, type->op, 0, operands, type->count);
    module_insert_after(module, type, copy);
    return copy;
}

// Does nothing unless the value is a storage image or a typed buffer, or a pointer to one.
static void retype(struct compilation *compilation, struct instruction *value, struct needs needs)
{
    struct module *module = &compilation->module;
    struct instruction *type = module_definition(module, value->type);
    struct instruction *image = type->op == SpvOpTypePointer ? module_pointee(module, value) : type;
    if (image->op != SpvOpTypeImage || (image->operands[IMAGE_SAMPLED] != IMAGE_IS_STORAGE &&
                                        image->operands[IMAGE_DIM] != SpvDimBuffer)) {
        return;
    }
    SpvImageFormat format = choose_format(compilation, image, needs);
    if (format == image->operands[IMAGE_FORMAT]) {
        return;
    }
    struct instruction *copy = copy_type(module, image);
    copy->operands[IMAGE_FORMAT] = format;
    value->type = copy->id;
    if (type != image) {
        struct instruction *pointer = copy_type(module, type);
        pointer->operands[1] = copy->id;
        value->type = pointer->id;
    }
}

static void retype_images(struct compilation *compilation)
{
    struct module *module = &compilation->module;
    const struct needs *needs = unify_needs(compilation);
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->type) {
            retype(compilation, item, needs[item->id]);
        }
    }
}

static bool is_same_type(const struct instruction *a, const struct instruction *b)
{
    return a->op == b->op && a->count == b->count &&
           memcmp(a->operands, b->operands, a->count * sizeof *a->operands) == 0;
}

// Removes duplicate image types, which SPIR-V forbids. The first of each stays.
static void merge_types(struct module *module)
{
    uint32_t *merged = arena_allocate(module->arena, module->ids.count, sizeof *merged);
    ARRAY(struct instruction *) kept = {0};
    for (struct instruction *item = module->first; item; item = item->next) {
        item->type = merged[item->type] ? merged[item->type] : item->type;
        for (uint32_t i = 0; i < item->count; i++) {
            if (item->is_id[i] && merged[item->operands[i]]) {
                item->operands[i] = merged[item->operands[i]];
            }
        }
        if (!flow_is_handle(module, item)) {
            continue;
        }
        size_t first = 0;
        while (first < kept.count && !is_same_type(kept.items[first], item)) {
            first++;
        }
        if (first == kept.count) {
            *arena_push(module->arena, &kept) = item;
            continue;
        }
        merged[item->id] = kept.items[first]->id;
        for (struct instruction *annotation = module->ids.items[item->id].annotations; annotation;
             annotation = annotation->next_annotation) {
            module_remove(annotation);
        }
        module_remove(item);
    }
}

static void set_capability(struct module *module, SpvCapability capability, bool wanted)
{
    struct instruction *place = module->first;
    for (; place->op == SpvOpCapability || place->op == SpvOpNop; place = place->next) {
        if (place->op == SpvOpCapability && place->operands[0] == capability) {
            module_remove(place);
        }
    }
    if (wanted) {
        module_emit(module, place, SpvOpCapability, 0, OPERANDS(LITERAL(capability)));
    }
}

// Sets the resource's format. If it has none, adds its access to `*formatless_access`.
static enum status report_format(struct compilation *compilation, struct resource *resource,
                                 unsigned *formatless_access, struct error *error)
{
    struct module *module = &compilation->module;
    SpvImageFormat format =
        module_pointee(module, resource->variables.items[0])->operands[IMAGE_FORMAT];
    if (format == SpvImageFormatUnknown) {
        const char *feature = missing_feature(&compilation->target, resource->access);
        if (feature) {
            return error_set(error, STATUS_UNSUPPORTED,
                             "declare its format, since this device lacks %s", feature);
        }
        *formatless_access |= resource->access;
        return STATUS_OK;
    }
    resource->format = declaration_texel_format(format);
    if (!resource->format) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "no texture has the format that it declares: see docs/textures.md");
    }
    if (compilation->hlsl && texel_info(resource->format)->components == 2) {
        set_capability(module, SpvCapabilityStorageImageExtendedFormats, true);
    }
    if (compilation->hlsl && !(resource->access & ACCESS_ATOMIC) &&
        target_has(&compilation->target, "imageFormatsIgnored")) {
        resource->format = TEXEL_NONE;
    }
    return STATUS_OK;
}

// Pads a written texel with zeros to four components, since the bound texture may have that many.
static void widen_texel(struct module *module, struct instruction *write)
{
    uint32_t texel = write->operands[2];
    const struct instruction *type = module_type_of(module, texel);
    uint32_t scalar = module_scalar(module, type->id)->id;
    uint32_t columns = type->op == SpvOpTypeVector ? type->operands[1] : 1;
    if (columns < 4) {
        struct operand zero = ID(module_constant(module, scalar, 0));
        uint32_t vector = module_type(module, SpvOpTypeVector, OPERANDS(ID(scalar), LITERAL(4)));
        write->operands[2] =
            module_emit(module, write, SpvOpCompositeConstruct, vector,
                        (struct operand[]){ID(texel), zero, zero, zero}, 1 + 4 - columns);
    }
}

enum status pass_resolve_formats(struct compilation *compilation, struct error *error)
{
    struct module *module = &compilation->module;
    if (compilation->hlsl) {
        retype_images(compilation);
        merge_types(module);
    }
    unsigned access = 0;
    for (size_t i = 0; i < compilation->interface.resources.count; i++) {
        struct resource *resource = &compilation->interface.resources.items[i];
        if (resource->is_storage && report_format(compilation, resource, &access, error)) {
            return error_within(error, "'%s'", resource->names.items[0]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(formatless); i++) {
        set_capability(module, formatless[i].capability, access & formatless[i].access);
    }
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpImageWrite) {
            widen_texel(module, item);
        }
    }
    return STATUS_OK;
}
