// Reads statements, and gives them SPIR-V's structured control flow.
//
// Code that cannot be reached is read for its mistakes, and then dropped.
#include <inttypes.h>

#include "server/compile/hlsl/emit/fold.h"
#include "server/compile/hlsl/parse/parser.h"
#include "server/compile/hlsl/values/operators.h"

static void parse_statement(struct parser *parser);

static void jump_to(struct builder *ir, struct jump *jump)
{
    jump->is_taken |= !ir->routine->is_unreachable;
    EMIT(ir, SpvOpBranch, 0, jump->label);
    ir->routine->is_unreachable = true;
}

// Starts the block after a construct, which SPIR-V wants even if nothing leads to it.
static void begin_merge(struct builder *ir, struct jump merge, bool was_unreachable)
{
    ir->routine->is_unreachable = was_unreachable;
    builder_begin_block(ir, merge.label);
    if (!merge.is_taken) {
        code_add(ir, SpvOpUnreachable, 0, NULL, 0);
        ir->routine->is_unreachable = true;
    }
}

static void parse_scoped_statement(struct parser *parser)
{
    scope_open(parser);
    parse_statement(parser);
    scope_close(parser);
}

static uint32_t parse_condition(struct parser *parser)
{
    struct builder *ir = parser->ir;
    struct hlsl_value value = place_load(ir, parse_expression(parser));
    return value_convert(ir, value, type_scalar(BASE_BOOL)).id;
}

static uint32_t parse_condition_in_brackets(struct parser *parser)
{
    parser_expect(parser, "(");
    uint32_t condition = parse_condition(parser);
    parser_expect(parser, ")");
    return condition;
}

// An `if` whose condition is known needs no branch, and one arm cannot be reached.
static void parse_known_if(struct parser *parser, bool condition)
{
    struct routine *routine = parser->ir->routine;
    bool was_unreachable = routine->is_unreachable;
    routine->is_unreachable |= !condition;
    parse_scoped_statement(parser);
    bool after_then = routine->is_unreachable;
    routine->is_unreachable = was_unreachable || condition;
    if (parser_accept(parser, "else")) {
        parse_scoped_statement(parser);
    }
    routine->is_unreachable = condition ? after_then : routine->is_unreachable;
}

static void parse_if(struct parser *parser, struct attributes attributes)
{
    struct builder *ir = parser->ir;
    uint32_t condition = parse_condition_in_brackets(parser);
    struct number known;
    if (fold_read(ir, condition, 0, &known)) {
        parse_known_if(parser, known.bits);
        return;
    }
    bool was_unreachable = ir->routine->is_unreachable;
    struct jump merge = {builder_label(ir)};
    uint32_t arms[] = {builder_label(ir), builder_label(ir)};
    code_add(ir, SpvOpSelectionMerge, 0, OPERANDS(ID(merge.label), LITERAL(attributes.selection)));
    EMIT(ir, SpvOpBranchConditional, 0, condition, arms[0], arms[1]);
    ir->routine->branches++;
    for (size_t i = 0; i < COUNT_OF(arms); i++) {
        ir->routine->is_unreachable = was_unreachable;
        builder_begin_block(ir, arms[i]);
        if (i == 0 || parser_accept(parser, "else")) {
            parse_scoped_statement(parser);
        }
        jump_to(ir, &merge);
    }
    ir->routine->branches--;
    begin_merge(ir, merge, was_unreachable);
}

struct loop {
    const struct token *keyword;
    uint32_t header;
    struct jump merge, next;
    bool was_unreachable;
};

static void leave_unless(struct builder *ir, struct loop *loop, uint32_t condition)
{
    struct number known;
    if (fold_read(ir, condition, 0, &known) && known.bits) {
        return;
    }
    uint32_t stay = builder_label(ir);
    EMIT(ir, SpvOpBranchConditional, 0, condition, stay, loop->merge.label);
    loop->merge.is_taken |= !ir->routine->is_unreachable;
    builder_begin_block(ir, stay);
}

// [unroll(N)] makes N copies of a loop's body, so the loop turns at most N times. Returns a
// variable with the turns that are left, which has no place if there is no limit.
static struct hlsl_value declare_turns(struct parser *parser, const struct token *unroll)
{
    struct builder *ir = parser->ir;
    const struct token *token = parser->token;
    int64_t count = 0;
    if (unroll) {
        parser->token = unroll->next;
        count = parse_constant(parser, PRECEDENCE_TERNARY, "the count of [unroll]");
        parser->token = token;
    }
    if (count <= 0) {
        return (struct hlsl_value){0};
    }
    struct hlsl_value turns =
        place_declare(ir, type_scalar(BASE_UINT), SpvStorageClassFunction, 0, NULL);
    place_store(ir, turns, value_integer(ir, BASE_UINT, (uint64_t)count));
    return turns;
}

static struct loop begin_loop(struct parser *parser, const struct token *keyword,
                              struct attributes attributes)
{
    struct builder *ir = parser->ir;
    struct hlsl_value turns = declare_turns(parser, attributes.unroll);
    ir->at = keyword;
    struct loop loop = {keyword,
                        builder_label(ir),
                        {builder_label(ir)},
                        {builder_label(ir)},
                        ir->routine->is_unreachable};
    uint32_t first = builder_label(ir);
    EMIT(ir, SpvOpBranch, 0, loop.header);
    builder_begin_block(ir, loop.header);
    code_add(ir, SpvOpLoopMerge, 0,
             OPERANDS(ID(loop.merge.label), ID(loop.next.label), LITERAL(attributes.loop)));
    EMIT(ir, SpvOpBranch, 0, first);
    builder_begin_block(ir, first);
    ir->routine->branches++;
    ir->routine->loops++;
    if (turns.place) {
        struct hlsl_value left = place_load(ir, turns);
        leave_unless(ir, &loop, value_with_base(ir, left, BASE_BOOL).id);
        place_store(ir, turns, operator_step(ir, "--", left));
    }
    return loop;
}

// Reads the body, and starts the block that `continue` leads to.
static void parse_loop_body(struct parser *parser, struct loop *loop)
{
    struct builder *ir = parser->ir;
    struct frame *frame = parser->frame;
    struct frame outer = *frame;
    frame->on_break = &loop->merge;
    frame->on_continue = &loop->next;
    parse_scoped_statement(parser);
    *frame = outer;
    jump_to(ir, &loop->next);
    ir->routine->is_unreachable = loop->was_unreachable;
    builder_begin_block(ir, loop->next.label);
    ir->routine->is_unreachable |= !loop->next.is_taken;
}

// `condition` is that of a do-while, or 0.
static void end_loop(struct builder *ir, struct loop *loop, uint32_t condition)
{
    ir->at = loop->keyword;
    ir->routine->is_unreachable = loop->was_unreachable;
    if (condition && loop->next.is_taken) {
        EMIT(ir, SpvOpBranchConditional, 0, condition, loop->header, loop->merge.label);
        loop->merge.is_taken = true;
    } else {
        EMIT(ir, SpvOpBranch, 0, loop->header);
    }
    ir->routine->branches--;
    ir->routine->loops--;
    begin_merge(ir, loop->merge, loop->was_unreachable);
}

// As in Direct3D 11, the loop's variables belong to the block around it.
static void parse_for(struct parser *parser, const struct token *keyword,
                      struct attributes attributes)
{
    const struct token *bracket = parser->token;
    parser_expect(parser, "(");
    if (parser_sees_declaration(parser)) {
        parser->frame->is_in_for = true;
        parse_declaration(parser);
        parser->frame->is_in_for = false;
    } else if (!parser_accept(parser, ";")) {
        parse_expression(parser);
        parser_expect(parser, ";");
    }
    struct loop loop = begin_loop(parser, keyword, attributes);
    if (!parser_sees(parser, ";")) {
        leave_unless(parser->ir, &loop, parse_condition(parser));
    }
    parser_expect(parser, ";");
    const struct token *step = parser->token;
    parser->token = bracket->closer->next;
    parse_loop_body(parser, &loop);
    const struct token *end = parser->token;
    parser->token = step;
    if (!parser_sees(parser, ")")) {
        parse_expression(parser);
    }
    parser_expect(parser, ")");
    parser->token = end;
    end_loop(parser->ir, &loop, 0);
}

static void parse_while(struct parser *parser, const struct token *keyword,
                        struct attributes attributes)
{
    struct loop loop = begin_loop(parser, keyword, attributes);
    leave_unless(parser->ir, &loop, parse_condition_in_brackets(parser));
    parse_loop_body(parser, &loop);
    end_loop(parser->ir, &loop, 0);
}

static void parse_do(struct parser *parser, const struct token *keyword,
                     struct attributes attributes)
{
    struct loop loop = begin_loop(parser, keyword, attributes);
    parse_loop_body(parser, &loop);
    parser_expect(parser, "while");
    end_loop(parser->ir, &loop, parse_condition_in_brackets(parser));
    parser_expect(parser, ";");
}

// The operands of OpSwitch: the selector, the default's label, and then each value and its label.
typedef ARRAY(struct operand) case_list;

static void parse_case(struct parser *parser, case_list *cases, uint32_t label)
{
    struct builder *ir = parser->ir;
    if (token_is(parser_take(parser), "default")) {
        if (cases->items[1].word) {
            builder_fail(ir, "this switch has two defaults");
        }
        cases->items[1] = ID(label);
    } else {
        int64_t number = parse_constant(parser, PRECEDENCE_TERNARY, "a case");
        builder_spend(ir, cases->count / 64);
        for (size_t i = 2; i < cases->count; i += 2) {
            if (cases->items[i].word == (uint32_t)number) {
                builder_fail(ir, "this switch has two cases for %" PRId64, number);
            }
        }
        *arena_push(ir->arena, cases) = LITERAL((uint32_t)number);
        *arena_push(ir->arena, cases) = ID(label);
    }
    parser_expect(parser, ":");
}

static bool sees_case(const struct parser *parser)
{
    return parser_sees(parser, "case") || parser_sees(parser, "default");
}

static void parse_switch(struct parser *parser, struct attributes attributes)
{
    struct builder *ir = parser->ir;
    parser_expect(parser, "(");
    struct hlsl_value selector = place_load(ir, parse_expression(parser));
    parser_expect(parser, ")");
    case_list cases = {0};
    *arena_push(ir->arena, &cases) = ID(value_convert(ir, selector, type_scalar(BASE_INT)).id);
    *arena_push(ir->arena, &cases) = ID(0);

    bool was_unreachable = ir->routine->is_unreachable;
    struct jump merge = {builder_label(ir)};
    struct jump *outer = parser->frame->on_break;
    struct node *branch = builder_make(ir, SpvOpSwitch, 0, NULL, 0);
    code_add(ir, SpvOpSelectionMerge, 0, OPERANDS(ID(merge.label), LITERAL(attributes.selection)));
    builder_append(ir, branch);
    parser->frame->on_break = &merge;
    ir->routine->is_unreachable = true;
    ir->routine->branches++;
    parser_expect(parser, "{");
    scope_open(parser);
    while (!parser_accept(parser, "}")) {
        if (!sees_case(parser)) {
            parse_statement(parser);
            continue;
        }
        struct jump next = {builder_label(ir)};
        jump_to(ir, &next);
        while (sees_case(parser)) {
            parse_case(parser, &cases, next.label);
        }
        ir->routine->is_unreachable = was_unreachable;
        builder_begin_block(ir, next.label);
    }
    scope_close(parser);
    jump_to(ir, &merge);
    ir->routine->branches--;
    parser->frame->on_break = outer;
    if (!cases.items[1].word) {
        cases.items[1] = ID(merge.label);
        merge.is_taken = true;
    }
    module_rewrite(ir->module, &branch->instruction, SpvOpSwitch, cases.items, cases.count);
    begin_merge(ir, merge, was_unreachable);
}

static void parse_return(struct parser *parser)
{
    struct builder *ir = parser->ir;
    const struct frame *frame = parser->frame;
    struct type type = frame->function->result;
    struct hlsl_value value = {0};
    if (!parser_sees(parser, ";")) {
        value = value_convert(ir, place_load(ir, parse_expression(parser)), type);
    } else if (type.kind != TYPE_VOID) {
        builder_fail(ir, "this must return %s", type_name(ir, type));
    }
    for (uint32_t i = 0; value.choices && i < type_resource_count(type); i++) {
        frame->returned[i] = choice_union(ir, frame->returned[i], value.choices[i]);
    }
    bool has_value = type.kind != TYPE_VOID;
    code_add_ids(ir, has_value ? SpvOpReturnValue : SpvOpReturn, 0, &value.id, has_value);
    ir->routine->is_unreachable = true;
}

// A statement that a semicolon ends, without that.
static void parse_simple_statement(struct parser *parser)
{
    struct builder *ir = parser->ir;
    if (parser_accept(parser, "return")) {
        parse_return(parser);
    } else if (parser_sees(parser, "break") || parser_sees(parser, "continue")) {
        const struct token *keyword = parser_take(parser);
        struct jump *jump =
            token_is(keyword, "break") ? parser->frame->on_break : parser->frame->on_continue;
        if (!jump) {
            builder_fail(ir, "this '%s' is outside a loop", keyword->text);
        }
        jump_to(ir, jump);
    } else if (parser_accept(parser, "discard")) {
        builder_refuse(ir, 0, "only a pixel shader can discard");
    } else if (!parser_sees(parser, ";")) {
        parse_expression(parser);
    }
}

static void parse_statement(struct parser *parser)
{
    parser_descend(parser);
    struct attributes attributes = parse_attributes(parser);
    const struct token *keyword = parser->token;
    if (parser_sees(parser, "{")) {
        parse_block(parser);
    } else if (parser_accept(parser, "if")) {
        parse_if(parser, attributes);
    } else if (parser_accept(parser, "for")) {
        parse_for(parser, keyword, attributes);
    } else if (parser_accept(parser, "while")) {
        parse_while(parser, keyword, attributes);
    } else if (parser_accept(parser, "do")) {
        parse_do(parser, keyword, attributes);
    } else if (parser_accept(parser, "switch")) {
        parse_switch(parser, attributes);
    } else if (token_in(keyword, "else case default")) {
        parser_unexpected(parser, "a statement");
    } else if (!parser_sees(parser, "return") && parser_sees_declaration(parser)) {
        parse_declaration(parser);
    } else {
        parse_simple_statement(parser);
        parser_expect(parser, ";");
    }
    parser->depth--;
}

void parse_block(struct parser *parser)
{
    parser_expect(parser, "{");
    scope_open(parser);
    while (!parser_accept(parser, "}")) {
        parse_statement(parser);
    }
    scope_close(parser);
}
