// Records a shader's global declarations, and rewrites its uniforms and methods.
#include "server/compile/hlsl/rewrite.h"
#include "server/compile/hlsl/syntax.h"

#define QUALIFIERS                                                                                 \
    "static groupshared const uniform extern shared volatile precise row_major column_major "      \
    "globallycoherent unorm snorm nointerpolation"

struct walk {
    struct shader *shader;
    string_list assigned;               // the names that are assigned anywhere
    string_list integer_matrix_structs; // the structs that hold an integer matrix
    struct span block;                  // the cbuffer that the walk is in, if any
    struct error *error;
};

bool shader_defines(const struct shader *shader, const char *name)
{
    for (size_t i = 0; i < shader->functions.count; i++) {
        if (token_is(shader->functions.items[i], name)) {
            return true;
        }
    }
    return false;
}

static bool span_has(struct span span, const char *words)
{
    for (const struct token *token = span.first; token != span.last->next; token = token->next) {
        if (token_in(token, words)) {
            return true;
        }
    }
    return false;
}

// Finds an integer matrix that should be column-major, which Slang stores by rows regardless.
static const struct token *find_integer_matrix(const struct walk *walk, struct span span)
{
    for (const struct token *token = span.first; token != span.last->next; token = token->next) {
        const char *shape = syntax_shape(token);
        if ((shape && strchr(shape, 'x') && strchr("iub", token->text[0]) &&
             !token_is(token->previous, "row_major")) ||
            string_list_has(&walk->integer_matrix_structs, token->text)) {
            return token;
        }
    }
    return NULL;
}

static bool is_resource_type(const struct token *type)
{
    const char *name = type->text + (after_prefix(type->text, "RW") ? 2 : 0);
    return token_in(&(struct token){.text = name},
                    "Buffer StructuredBuffer ByteAddressBuffer AppendStructuredBuffer "
                    "ConsumeStructuredBuffer ConstantBuffer Texture1D Texture1DArray Texture2D "
                    "Texture2DArray Texture2DMS Texture2DMSArray Texture3D TextureCube "
                    "TextureCubeArray SamplerState SamplerComparisonState");
}

// The token after a type and its arguments.
static struct token *skip_type(struct token *type)
{
    struct token *token = type->next;
    for (int depth = 0; !token_is(token, ";") && token->kind && (depth || token_is(token, "<"));) {
        depth += token_is(token, "<") - token_is(token, ">") - 2 * token_is(token, ">>");
        token = token->next;
    }
    return token;
}

static void record_host_name(struct walk *walk, const struct token *type, const struct token *name)
{
    struct shader *shader = walk->shader;
    *arena_push(shader->arena, &shader->host_names) = name->text;
    shader->has_byte_buffer |= token_in(type, "ByteAddressBuffer RWByteAddressBuffer");
    shader->has_struct_parameter |=
        token_is(type, "ConstantBuffer") || string_list_has(&shader->structs, type->text);
}

static void record_resource(struct walk *walk, struct token *type, struct token *name,
                            struct token *end)
{
    struct shader *shader = walk->shader;
    const char *element = "float4";
    const struct token *after_type = skip_type(type);
    for (const struct token *token = type; token != after_type; token = token->next) {
        if (syntax_shape(token)) {
            const char *width = token_is(token->next, ",") ? token->next->next->text : "";
            element = arena_print(shader->arena, "%s%s", token->text, width);
        }
    }
    *arena_push(shader->arena, &shader->resources) = (struct hlsl_resource){
        name->text, type->text, element, walk->block.last ? walk->block.last : end};

    // Only the effects framework reads a sampler's state from the source.
    if (token_is(name->next, "{")) {
        shader_warn(shader, name, "a sampler's state in the source is ignored, as in Direct3D 11");
        token_remove((struct span){name->next, syntax_matching(name->next)});
    }
}

static void rewrite_uniform(struct walk *walk, struct token *type, struct token *name,
                            struct token *end)
{
    struct arena *arena = walk->shader->arena;
    struct token *equals = syntax_find(name, "= , ;");
    if (token_is(equals, "=")) {
        token_remove((struct span){equals, syntax_find(equals, ", ;")->previous});
        shader_warn(walk->shader, name,
                    arena_print(arena,
                                "'%s' is a parameter, so its initial value is ignored, as in "
                                "Direct3D: set it, or declare it static",
                                name->text));
    }
    // HLSL lets a thread assign to a parameter, so an assigned one gets a static copy.
    if (string_list_has(&walk->assigned, name->text)) {
        const char *copy = arena_print(
            arena, "static %s %s = " RENAMED "%s;", token_join(arena, type, skip_type(type)),
            token_join(arena, name, syntax_find(name, ": , ;")), name->text);
        token_insert_after(arena, walk->block.last ? walk->block.last : end, copy);
        name->text = arena_print(arena, RENAMED "%s", name->text);
    }
}

static void read_variables(struct walk *walk, struct span statement)
{
    struct token *type = statement.first;
    while (token_in(type, QUALIFIERS)) {
        type = type->next;
    }
    if (type->kind != TOKEN_WORD) {
        return;
    }
    if (span_has((struct span){statement.first, type}, "static groupshared")) {
        if (walk->block.first) {
            bool reads_block = !span_has(statement, "groupshared const");
            token_move(statement, reads_block ? walk->block.last->next : walk->block.first);
        }
        return;
    }
    bool is_resource = is_resource_type(type);
    const struct token *matrix = find_integer_matrix(walk, statement);
    if (matrix && (is_resource || walk->block.first)) {
        token_error(matrix, walk->error,
                    "an integer matrix in a buffer must be a row_major member: Kiln cannot store "
                    "'%s' by columns",
                    matrix->text);
    }
    for (struct token *name = skip_type(type); name->kind == TOKEN_WORD;) {
        record_host_name(walk, type, name);
        if (is_resource) {
            record_resource(walk, type, name, statement.last);
        } else {
            rewrite_uniform(walk, type, name, statement.last);
        }
        name = syntax_find(name, ", ;");
        name = token_is(name, ",") ? name->next : name;
    }
    for (struct token *token = statement.first; token != type; token = token->next) {
        if (token_in(token, "const extern shared")) {
            token_remove((struct span){token, token});
        }
    }
}

// Whether a method may change its struct: it assigns a member, or calls a method.
static bool changes_members(struct token *members, struct token *body)
{
    const struct token *end = syntax_matching(body);
    for (struct token *token = body; token != end; token = token->next) {
        bool is_call = token->kind == TOKEN_WORD && token_is(token->next, "(");
        if (!is_call && !syntax_is_assigned(token)) {
            continue;
        }
        struct token *member = syntax_find(members->next, token->text);
        if (token_is(token, "this") ||
            (member->kind == TOKEN_WORD && (!is_call || token_is(member->next, "(")) &&
             !syntax_shape(member))) {
            return true;
        }
    }
    return false;
}

static void read_struct(struct walk *walk, struct span statement, struct token *members)
{
    struct shader *shader = walk->shader;
    const struct token *name =
        token_is(statement.first, "typedef") ? statement.last->previous : statement.first->next;
    *arena_push(shader->arena, &shader->structs) = name->text;
    if (find_integer_matrix(walk, statement)) {
        *arena_push(shader->arena, &walk->integer_matrix_structs) = name->text;
    }
    for (struct token *first = members->next; !token_is(first, "}");) {
        struct token *end = syntax_find(first, "; {");
        if (token_is(end, "{") && token_is(end->previous, ")") && !token_is(first, "static") &&
            changes_members(members, end)) {
            token_insert_before(shader->arena, first, "[mutating]");
        }
        first = token_is(end, "}") ? end : syntax_matching(end)->next;
    }
}

static void read_scope(struct walk *walk, struct token *first);

// Returns the first token after the declaration.
static struct token *read_declaration(struct walk *walk, struct token *first)
{
    struct token *delimiter = syntax_find(first, "( { ; = :");
    if (token_in(first, "cbuffer tbuffer namespace") && token_is(delimiter, "{")) {
        struct span outer = walk->block;
        struct token *last = syntax_matching(delimiter);
        struct token *next = last->next;
        if (!token_is(first, "namespace")) {
            first->text = "cbuffer";
            record_host_name(walk, first, first->next);
            walk->block = (struct span){first, last};
        }
        read_scope(walk, delimiter->next);
        walk->block = outer;
        return next;
    }
    if (token_is(delimiter, "(")) {
        struct token *body = syntax_find(delimiter, "{ ;");
        if (token_is(body, "{")) {
            *arena_push(walk->shader->arena, &walk->shader->functions) = delimiter->previous;
        }
        return token_in(body, "{ ;") ? syntax_matching(body)->next : body;
    }
    struct span statement = {first, syntax_find(first, ";")};
    struct token *next = statement.last->next;
    struct token *members = syntax_find(first, "{ ;");
    if (!token_is(statement.last, ";")) {
        token_error(first, walk->error, "this declaration has no ';'");
    } else if (token_in(first, "struct class typedef") && token_is(members, "{")) {
        read_struct(walk, statement, members);
    } else if (!token_in(first, "struct class typedef interface enum")) {
        read_variables(walk, statement);
    }
    return next;
}

static void read_scope(struct walk *walk, struct token *first)
{
    while (first->kind != TOKEN_END && !token_is(first, "}") && !walk->error->status) {
        first =
            token_in(first, "[ ;") ? syntax_matching(first)->next : read_declaration(walk, first);
    }
}

enum status rewrite_declarations(struct shader *shader, struct error *error)
{
    struct walk walk = {shader, .error = error};
    FOR_EACH_TOKEN (token, shader->tokens) {
        if (syntax_is_assigned(token) && !token_is(token->previous, ",")) {
            *arena_push(shader->arena, &walk.assigned) = token->text;
        }
    }
    read_scope(&walk, shader->tokens->next);
    return error->status;
}
