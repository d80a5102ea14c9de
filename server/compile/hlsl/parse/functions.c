// Calls the file's functions, and compiles each for the resources that it is given.
//
// HLSL copies an `inout` argument in and out. Memory that threads share is passed as itself only
// where a copy could not work: for a method's object, a groupshared array, and an atomic's target.
#include "server/compile/hlsl/parse/parser.h"

enum passing {
    BY_VALUE,
    BY_POINTER, // to a variable of the caller
    BY_PLACE    // the instance is compiled for this one call
};

struct argument {
    struct declarator parameter;
    enum passing passing;
    struct hlsl_value given;  // as the call has it
    struct hlsl_value passed; // loaded, or a place
    struct hlsl_value inside; // the parameter, in the instance that is called
};

// A function as it is compiled for some arguments.
struct instance {
    struct routine *routine;
    struct argument *arguments;
    struct choice *returned;
};

// A method's object is its last argument.
struct call {
    struct function *function;
    struct argument *arguments;
    size_t count;
};

static struct choice *copy_choices(struct builder *ir, struct hlsl_value value)
{
    struct choice *copy = value_new_choices(ir, value.type);
    return copy ? memcpy(copy, value.choices, type_resource_count(value.type) * sizeof *copy)
                : NULL;
}

static void declare_parameter(struct parser *parser, struct argument *argument, uint32_t id)
{
    struct builder *ir = parser->ir;
    const struct declarator *parameter = &argument->parameter;
    const char *name = parameter->name ? parameter->name->text : NULL;
    ir->is_precise |= parameter->modifiers & MODIFIER_PRECISE && !ir->routine->is_unreachable;
    if (argument->passing == BY_PLACE) {
        argument->inside = place_import(ir, argument->passed);
    } else if (argument->passing == BY_POINTER) {
        argument->inside = place_of_pointer(ir, parameter->type, id, SpvStorageClassFunction, name);
        argument->inside.choices = copy_choices(ir, argument->passed);
        builder_name(ir, id, WHOLE, name ? name : "this");
    } else {
        argument->inside = place_declare(ir, parameter->type, SpvStorageClassFunction, 0, name);
        place_store(ir, argument->inside,
                    (struct hlsl_value){parameter->type, id, .choices = argument->passed.choices});
        argument->inside.place->variable->is_const = parameter->modifiers & MODIFIER_CONST;
    }
    if (name) {
        struct symbol *symbol = scope_add(parser, name, SYMBOL_VALUE);
        symbol->value = argument->inside;
    }
}

static struct routine *begin_routine(struct parser *parser, const struct call *call,
                                     bool is_unreachable)
{
    struct builder *ir = parser->ir;
    uint32_t *ids = arena_allocate(ir->arena, call->count + 1, sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; i < call->count; i++) {
        uint32_t type = layout_value_type(ir, call->arguments[i].parameter.type);
        if (call->arguments[i].passing == BY_POINTER) {
            ids[count++] = builder_pointer_type(ir, SpvStorageClassFunction, type);
        } else if (call->arguments[i].passing == BY_VALUE) {
            ids[count++] = type;
        }
    }
    struct routine *routine = builder_begin_routine(
        ir, call->function->name->text, layout_value_type(ir, call->function->result), ids, count);
    routine->is_unreachable = is_unreachable;
    for (size_t i = 0; i < call->count; i++) {
        declare_parameter(parser, &call->arguments[i], *ids);
        ids += call->arguments[i].passing != BY_PLACE;
    }
    return routine;
}

static void end_routine(struct builder *ir, struct type result)
{
    if (result.kind == TYPE_VOID) {
        code_add(ir, SpvOpReturn, 0, NULL, 0);
    } else {
        EMIT(ir, SpvOpReturnValue, 0, value_zero(ir, result).id);
    }
    ir->routine->is_unreachable = false;
    code_add(ir, SpvOpFunctionEnd, 0, NULL, 0);
}

static struct instance *compile(struct parser *parser, const struct call *call, bool is_unreachable)
{
    struct builder *ir = parser->ir;
    struct function *function = call->function;
    if (function->is_compiling) {
        builder_fail(ir, "'%s' calls itself, which HLSL forbids", function->name->text);
    }
    const struct token *token = parser->token;
    const struct token *at = ir->at;
    struct scope *scope = parser->scope;
    struct frame *caller = parser->frame;
    struct routine *routine = ir->routine;

    ir->at = function->name;
    struct frame frame = {function, .returned = value_new_choices(ir, function->result)};
    struct instance *instance = arena_allocate(ir->arena, 1, sizeof *instance);
    parser->token = function->body;
    parser->scope = function->scope;
    parser->frame = &frame;
    function->is_compiling = true;
    scope_open(parser);
    *instance = (struct instance){begin_routine(parser, call, is_unreachable), call->arguments,
                                  frame.returned};
    if (function->is_method) {
        frame.object = call->arguments[call->count - 1].inside;
    }
    parse_block(parser);
    if (function->result.kind != TYPE_VOID && !ir->routine->is_unreachable) {
        ir->at = function->name;
        builder_warn(ir, arena_print(ir->arena, "'%s' may end without a return, and then gives 0",
                                     function->name->text));
    }
    end_routine(ir, function->result);
    function->is_compiling = false;

    parser->token = token;
    parser->scope = scope;
    parser->frame = caller;
    ir->routine = routine;
    ir->at = at;
    return instance;
}

static bool is_same_argument(const struct argument *a, const struct argument *b)
{
    bool is_same = a->passing == b->passing && a->passing != BY_PLACE &&
                   type_equal(a->parameter.type, b->parameter.type);
    for (uint32_t i = 0; is_same && i < type_resource_count(a->parameter.type); i++) {
        is_same = choice_equal(a->passed.choices[i], b->passed.choices[i]);
    }
    return is_same;
}

static const struct instance *find_or_compile(struct parser *parser, const struct call *call)
{
    struct function *function = call->function;
    for (size_t i = 0; i < function->instances.count; i++) {
        const struct instance *instance = function->instances.items[i];
        size_t same = 0;
        builder_spend(parser->ir, 1);
        while (same < call->count &&
               is_same_argument(&call->arguments[same], &instance->arguments[same])) {
            same++;
        }
        if (same == call->count) {
            return instance;
        }
    }
    struct instance *instance = compile(parser, call, false);
    *arena_push(parser->arena, &function->instances) = instance;
    return instance;
}

static struct hlsl_value default_argument(struct parser *parser, const struct function *function,
                                          struct declarator parameter)
{
    const struct token *token = parser->token;
    const struct token *at = parser->ir->at;
    struct scope *scope = parser->scope;
    parser->token = parameter.initial;
    parser->scope = function->scope;
    struct hlsl_value value = parse_initial_value(parser, parameter.type);
    parser->token = token;
    parser->scope = scope;
    parser->ir->at = at;
    return value;
}

static struct call begin_call(struct parser *parser, struct function *function)
{
    size_t count = function->parameters.count + function->is_method;
    builder_spend(parser->ir, 16 * count);
    struct call call = {function, arena_allocate(parser->arena, count + 1, sizeof *call.arguments),
                        count};
    for (size_t i = 0; i < function->parameters.count; i++) {
        call.arguments[i].parameter = function->parameters.items[i];
    }
    if (function->is_method) {
        call.arguments[count - 1].parameter = (struct declarator){
            MODIFIER_IN | MODIFIER_OUT, {TYPE_STRUCT, .record = function->scope->record}};
    }
    return call;
}

static bool is_object(const struct call *call, size_t index)
{
    return index == call->function->parameters.count;
}

static bool is_shared(struct hlsl_value value)
{
    return value.place && (value.place->storage == SpvStorageClassWorkgroup ||
                           value.place->storage == SpvStorageClassStorageBuffer ||
                           value.place->storage == SpvStorageClassImage);
}

// Whether the function may work on the caller's variable itself, since it has no other way to it.
static bool needs_no_copy(const struct call *call, size_t index)
{
    const struct argument *argument = &call->arguments[index];
    const struct place *place = argument->given.place;
    bool is_whole = place && place->storage == SpvStorageClassFunction && !place->path &&
                    !place->cell_count && !place->variable->is_const && !argument->given.choices &&
                    type_equal(argument->given.type, argument->parameter.type);
    for (size_t i = 0; is_whole && i < call->count; i++) {
        const struct argument *other = &call->arguments[i];
        is_whole = i == index || !(other->parameter.modifiers & MODIFIER_OUT) ||
                   !other->given.place || other->given.place->variable != place->variable;
    }
    return is_whole;
}

static bool needs_place(const struct call *call, size_t index)
{
    const struct argument *argument = &call->arguments[index];
    struct hlsl_value given = argument->given;
    if (!given.place || !type_equal(given.type, argument->parameter.type)) {
        return false;
    }
    if (is_object(call, index)) {
        return is_shared(given) || given.place->storage == SpvStorageClassPrivate;
    }
    return (is_shared(given) && argument->parameter.is_atomic_target) ||
           (given.place->storage == SpvStorageClassWorkgroup && given.type.kind == TYPE_ARRAY);
}

static void pass_argument(struct builder *ir, const struct call *call, size_t index)
{
    struct argument *argument = &call->arguments[index];
    struct type type = argument->parameter.type;
    if (!(argument->parameter.modifiers & MODIFIER_OUT)) {
        argument->passing = BY_VALUE;
        argument->passed = value_convert(ir, argument->given, type);
    } else if (needs_place(call, index)) {
        argument->passing = BY_PLACE;
        argument->passed = place_export(ir, place_again(argument->given));
    } else if (needs_no_copy(call, index)) {
        argument->passing = BY_POINTER;
        argument->passed = place_again(argument->given);
    } else {
        argument->passing = BY_POINTER;
        argument->passed = place_declare(ir, type, SpvStorageClassFunction, 0, NULL);
        if (argument->parameter.modifiers & MODIFIER_IN) {
            place_store(ir, argument->passed, place_load(ir, argument->given));
        }
    }
}

// Notes the parameters that atomics were applied to. True if one must now be passed in another way.
static bool find_atomic_targets(const struct call *call, const struct instance *instance)
{
    bool has_changed = false;
    for (size_t i = 0; i < call->count; i++) {
        struct argument *argument = &call->arguments[i];
        if (argument->passing != BY_POINTER || !argument->given.place ||
            !instance->arguments[i].inside.place->variable->is_atomic_target) {
            continue;
        }
        argument->given.place->variable->is_atomic_target = true;
        has_changed |= !argument->parameter.is_atomic_target && is_shared(argument->given);
        argument->parameter.is_atomic_target = true;
    }
    return has_changed;
}

static void copy_out(struct builder *ir, const struct call *call, const struct instance *instance)
{
    for (size_t i = 0; i < call->count; i++) {
        const struct argument *argument = &call->arguments[i];
        struct hlsl_value inside = instance->arguments[i].inside;
        struct hlsl_value target = place_again(argument->given);
        if (argument->passing != BY_POINTER) {
            continue;
        }
        if (is_object(call, i) && !(inside.place->variable->is_written && target.place)) {
            continue;
        }
        if (argument->passed.place == target.place) {
            target.place->variable->is_written = true;
            continue;
        }
        struct hlsl_value result = argument->passed;
        result.choices = inside.choices;
        place_store(ir, target, place_load(ir, result));
    }
}

static struct hlsl_value emit_call(struct parser *parser, struct call call)
{
    struct builder *ir = parser->ir;
    for (size_t i = 0; i < call.count; i++) {
        pass_argument(ir, &call, i);
    }
    const struct instance *instance = find_or_compile(parser, &call);
    if (find_atomic_targets(&call, instance)) {
        struct call again = begin_call(parser, call.function);
        memcpy(again.arguments, call.arguments, call.count * sizeof *call.arguments);
        return emit_call(parser, again);
    }
    uint32_t *ids = arena_allocate(ir->arena, call.count + 1, sizeof *ids);
    size_t count = 0;
    ids[count++] = instance->routine->id;
    for (size_t i = 0; i < call.count; i++) {
        const struct argument *argument = &call.arguments[i];
        if (argument->passing != BY_PLACE) {
            ids[count++] = argument->passing == BY_VALUE ? argument->passed.id
                                                         : argument->passed.place->pointer;
        }
    }
    struct type type = call.function->result;
    uint32_t id = code_add_ids(ir, SpvOpFunctionCall, layout_value_type(ir, type), ids, count);
    copy_out(ir, &call, instance);
    return (struct hlsl_value){type, id, .choices = instance->returned};
}

struct hlsl_value function_call(struct parser *parser, struct function *function,
                                const struct hlsl_value *object, value_list arguments)
{
    struct builder *ir = parser->ir;
    const char *name = function->name->text;
    if (function->is_method &&
        (!object || !type_derives_from(object->type.record, function->scope->record))) {
        builder_fail(ir, "method '%s' needs an object to be called on", name);
    }
    function->is_called_early |= !function->body;
    if (!function->body || ir->routine->is_unreachable) {
        builder_refuse(ir, 0, "'%s' is declared, but has no body", name);
        return value_refused(ir, function->result, "");
    }
    struct call call = begin_call(parser, function);
    for (size_t i = 0; i < function->parameters.count; i++) {
        struct argument *argument = &call.arguments[i];
        argument->given = i < arguments.count
                              ? arguments.items[i]
                              : default_argument(parser, function, argument->parameter);
        argument->parameter.type = type_sized_like(argument->parameter.type, argument->given.type);
    }
    if (function->is_method) {
        call.arguments[call.count - 1].given = *object;
        call.arguments[call.count - 1].parameter.type = object->type;
    }
    return emit_call(parser, call);
}

void function_check(struct parser *parser, struct function *function)
{
    parser->ir->at = function->name;
    struct call call = begin_call(parser, function);
    for (size_t i = 0; i < call.count; i++) {
        struct argument *argument = &call.arguments[i];
        if (argument->parameter.type.kind == TYPE_ARRAY && !argument->parameter.type.length) {
            return; // only a call gives its length
        }
        argument->passing = argument->parameter.modifiers & MODIFIER_OUT ? BY_POINTER : BY_VALUE;
        argument->passed = value_zero(parser->ir, argument->parameter.type);
    }
    compile(parser, &call, true);
}
