// Reads a file's declarations, and makes the entry point that calls one kernel's function.
//
// The entry point is the routine in which the file is read, so static variables get their initial
// values there, in order.
#include "server/compile/hlsl/parse/kernel.h"

#include <inttypes.h>
#include <strings.h>

#include "server/compile/hlsl/emit/finish.h"
#include "server/compile/hlsl/emit/live.h"
#include "server/compile/hlsl/parse/parser.h"
#include "server/compile/hlsl/values/operators.h"

struct entry {
    struct parser *parser;
    struct function *function;
    uint32_t group_size[3];
};

static struct function *find_function(struct parser *parser, const struct token *name)
{
    const struct function *plain = NULL;
    for (size_t i = 0; i < parser->functions.count; i++) {
        struct function *function = parser->functions.items[i];
        if (token_is(function->name, name->text) && function->body && !function->is_method) {
            if (function->numthreads) {
                return function;
            }
            plain = function;
        }
    }
    parser->ir->at = plain ? plain->name : name;
    if (plain) {
        builder_fail(parser->ir, "kernel '%s' needs [numthreads(x, y, z)] before it", name->text);
    }
    builder_fail(parser->ir, "there is no function for kernel '%s'", name->text);
}

static void read_group_size(struct entry *entry)
{
    struct parser *parser = entry->parser;
    parser->token = entry->function->numthreads;
    parser->scope = entry->function->scope;
    for (size_t i = 0; i < COUNT_OF(entry->group_size); i++) {
        int64_t size = 1;
        if (parser_accept(parser, i ? "," : "(")) {
            size = parse_constant(parser, PRECEDENCE_TERNARY, "a count of threads");
        }
        if (size < 1 || size > UINT32_MAX) {
            builder_fail(parser->ir, "a group cannot be %" PRId64 " threads across", size);
        }
        entry->group_size[i] = (uint32_t)size;
    }
    parser_expect(parser, ")");
}

static struct hlsl_value builtin(struct builder *ir, SpvBuiltIn which, uint32_t components)
{
    struct type type = type_components(BASE_UINT, components);
    return value_of(type, code_load(ir, builder_builtin(ir, which, layout_value_type(ir, type))));
}

static struct hlsl_value with_number(struct builder *ir, struct hlsl_value value, const char *op,
                                     uint32_t number)
{
    return operator_binary(ir, op, value, value_integer(ir, BASE_UINT, number));
}

static struct hlsl_value uint3_of(struct builder *ir, const uint32_t numbers[3])
{
    struct hlsl_value parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = value_integer(ir, BASE_UINT, numbers[i]);
    }
    return value_compose(ir, type_vector(BASE_UINT, 3), parts);
}

// In a group of several rows, Direct3D's quads are squares of threads, while Vulkan's are four
// lanes in a row. So each thread takes the id that puts its lane in the right square.
static struct hlsl_value id_in_square(const struct entry *entry)
{
    struct builder *ir = entry->parser->ir;
    struct hlsl_value id = builtin(ir, SpvBuiltInLocalInvocationId, 3);
    struct hlsl_value row = value_part(ir, id, 1);
    struct hlsl_value lane = operator_binary( // among those of two rows
        ir, "+", value_part(ir, id, 0),
        with_number(ir, with_number(ir, row, "&", 1), "*", entry->group_size[0]));
    struct hlsl_value half = with_number(ir, lane, ">>", 1);
    struct hlsl_value parts[] = {
        operator_binary(ir, "|", with_number(ir, half, "&", ~1U), with_number(ir, lane, "&", 1)),
        operator_binary(ir, "|", with_number(ir, row, "&", ~1U), with_number(ir, half, "&", 1)),
        value_part(ir, id, 2),
    };
    return value_compose(ir, id.type, parts);
}

static struct hlsl_value system_value(const struct entry *entry, const struct token *semantic)
{
    struct builder *ir = entry->parser->ir;
    const uint32_t *size = entry->group_size;
    bool has_squares = entry->parser->hindsight->uses_quads;
    ir->at = semantic;
    struct hlsl_value group = builtin(ir, SpvBuiltInWorkgroupId, 3);
    struct hlsl_value local =
        has_squares ? id_in_square(entry) : builtin(ir, SpvBuiltInLocalInvocationId, 3);
    if (strcasecmp(semantic->text, "SV_GroupID") == 0) {
        return group;
    }
    if (strcasecmp(semantic->text, "SV_GroupThreadID") == 0) {
        return local;
    }
    if (strcasecmp(semantic->text, "SV_DispatchThreadID") == 0) {
        struct hlsl_value first = operator_binary(ir, "*", group, uint3_of(ir, size));
        return has_squares ? operator_binary(ir, "+", first, local)
                           : builtin(ir, SpvBuiltInGlobalInvocationId, 3);
    }
    if (strcasecmp(semantic->text, "SV_GroupIndex") != 0) {
        builder_fail(ir,
                     "a kernel has no %s, only SV_DispatchThreadID, SV_GroupID, SV_GroupThreadID "
                     "and SV_GroupIndex",
                     semantic->text);
    }
    struct hlsl_value index = value_part(ir, local, 2);
    for (uint32_t i = 2; i-- > 0;) {
        index = operator_binary(ir, "+", with_number(ir, index, "*", size[i]),
                                value_part(ir, local, i));
    }
    return has_squares ? index : builtin(ir, SpvBuiltInLocalInvocationIndex, 1);
}

static bool has_semantic(struct type type, const struct token *semantic)
{
    for (uint32_t i = 0; !semantic && type.kind == TYPE_STRUCT && i < type_count_parts(type); i++) {
        const struct member *member = &type.record->members.items[i];
        if (has_semantic(member->type, member->semantic)) {
            return true;
        }
    }
    return semantic;
}

static struct hlsl_value input(const struct entry *entry, struct type type,
                               const struct token *semantic)
{
    struct builder *ir = entry->parser->ir;
    if (type.kind != TYPE_STRUCT) {
        if (!semantic) {
            builder_fail(ir, "each member of a kernel's input needs a semantic");
        }
        return value_cast(ir, system_value(entry, semantic), type);
    }
    struct hlsl_value *parts = arena_allocate(ir->arena, type_count_parts(type) + 1, sizeof *parts);
    for (uint32_t i = 0; i < type_count_parts(type); i++) {
        const struct member *member = &type.record->members.items[i];
        parts[i] = input(entry, member->type, member->semantic ? member->semantic : semantic);
    }
    return value_compose(ir, type, parts);
}

// A parameter with no semantic is a uniform.
static value_list make_arguments(const struct entry *entry)
{
    struct parser *parser = entry->parser;
    struct builder *ir = parser->ir;
    value_list arguments = {0};
    for (size_t i = 0; i < entry->function->parameters.count; i++) {
        struct declarator parameter = entry->function->parameters.items[i];
        ir->at = parameter.name ? parameter.name : entry->function->name;
        if (parameter.modifiers & MODIFIER_OUT) {
            builder_fail(ir, "a kernel has no outputs but its resources");
        }
        bool is_input = has_semantic(parameter.type, parameter.semantic) || !parameter.name;
        if (!is_input && !(parameter.modifiers & MODIFIER_UNIFORM)) {
            builder_warn(ir, arena_print(ir->arena,
                                         "'%s' has no semantic such as SV_DispatchThreadID, so it "
                                         "is a parameter, and the same in every thread",
                                         parameter.name->text));
        }
        *arena_push(ir->arena, &arguments) =
            is_input ? input(entry, parameter.type, parameter.semantic)
                     : place_load(ir, uniform_declare(parser, parameter));
    }
    return arguments;
}

// Returns whether the file must be read again.
static bool learn(const struct entry *entry)
{
    struct parser *parser = entry->parser;
    struct builder *ir = parser->ir;
    struct hindsight *hindsight = parser->hindsight;
    bool has_learnt = assignments_learn(parser);
    for (size_t i = 0; i < parser->functions.count; i++) {
        const struct function *function = parser->functions.items[i];
        if (function->is_called_early && function->body) {
            *arena_push(ir->arena, &hindsight->called_early) = function;
            has_learnt = true;
        }
    }
    if (ir->quad_use && entry->group_size[1] > 1 && !hindsight->uses_quads) {
        if (entry->group_size[0] % 4 || entry->group_size[1] % 2) {
            ir->at = ir->quad_use;
            builder_fail(ir, "quad operations need a group of one row, or one whose width is a "
                             "multiple of 4 and whose height is even");
        }
        hindsight->uses_quads = has_learnt = true;
    }
    return has_learnt;
}

// The unused functions of included files are left unread: a library has thousands.
static void check_unused_functions(struct parser *parser)
{
    const char *file = parser->ir->compilation->request.files.items[0].name;
    parser->ir->is_quiet = true;
    for (size_t i = 0; i < parser->functions.count; i++) {
        struct function *function = parser->functions.items[i];
        if (function->body && !function->instances.count && function->name->file == file) {
            function_check(parser, function);
        }
    }
}

// False if the file must be read again.
static bool read_file(struct parser *parser, const struct token *name, struct parsed_kernel *result)
{
    struct builder *ir = parser->ir;
    uint32_t nothing = layout_value_type(ir, (struct type){TYPE_VOID});
    const struct routine *routine = builder_begin_routine(ir, "main", nothing, NULL, 0);
    cbuffer_begin(parser, &parser->globals, "$Globals");
    while (parser->token->kind != TOKEN_END) {
        parse_declaration(parser);
    }
    struct entry entry = {parser, find_function(parser, name)};
    read_group_size(&entry);
    value_list arguments = make_arguments(&entry);
    cbuffer_end(parser, &parser->globals);
    ir->at = entry.function->name;
    function_call(parser, entry.function, NULL, arguments);
    code_add(ir, SpvOpReturn, 0, NULL, 0);
    code_add(ir, SpvOpFunctionEnd, 0, NULL, 0);
    if (learn(&entry)) {
        return false;
    }
    check_unused_functions(parser);
    uniforms_bind(parser);
    live_mark(ir, routine);
    finish_module(ir, routine, name->text, entry.group_size);
    result->function = entry.function->name;
    result->client_names = parser->client_names;
    return true;
}

// False if the file must be read again. A mistake jumps back to here.
static bool try_to_read(struct parser *parser, const struct token *name,
                        struct parsed_kernel *result)
{
    if (setjmp(parser->ir->on_failure)) {
        return true;
    }
    return read_file(parser, name, result);
}

enum status kernel_compile(struct compilation *compilation, const struct token *tokens,
                           const struct token *name, struct parsed_kernel *result,
                           struct error *error)
{
    struct arena *arena = compilation->arena;
    struct builder *ir = arena_allocate(arena, 1, sizeof *ir);
    struct parser *parser = arena_allocate(arena, 1, sizeof *parser);
    struct hindsight hindsight = {0};
    do {
        compilation->module = (struct module){arena};
        arena_push(arena, &compilation->module.ids); // no id is 0
        *ir = (struct builder){compilation, arena, &compilation->module, error, .at = name};
        ir->flushes_denormals = target_has(&compilation->target, "denormalsKept");
        *parser = (struct parser){ir,
                                  arena,
                                  tokens->next,
                                  .scope = &parser->global,
                                  .block = &parser->globals,
                                  .hindsight = &hindsight};
    } while (!try_to_read(parser, name, result));
    result->progress = ir->work;
    return error->status;
}
