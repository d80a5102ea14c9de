// Respells the types, literals and names that Slang reads differently from Direct3D.
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "server/compile/hlsl/rewrite.h"
#include "server/compile/hlsl/syntax.h"

// Slang's keywords that are ordinary names in HLSL. Renaming them also blocks imports and assembly.
#define SLANG_WORDS                                                                                \
    "import implementing module spirv_asm This let var func is as none each expand try throw "     \
    "throws defer extension property associatedtype typealias where get set ref new no_diff "      \
    "fwd_diff bwd_diff internal dyn some override param constexpr countof alignof nullptr "        \
    "attribute_syntax syntax type_param functype layout coherent readonly writeonly restrict "     \
    "highp mediump lowp instance payload vertices indices primitives"

static const struct {
    const char *scalar, *replacement;
} scalars[] = {
    {"half", "float"},   {"fixed", "float"},  {"min16float", "float"}, {"min10float", "float"},
    {"min16int", "int"}, {"min12int", "int"}, {"min16uint", "uint"},   {"dword", "uint"},
};

const char *rewrite_restore_names(struct arena *arena, const char *text)
{
    char *copy = arena_print(arena, "%s", text);
    for (char *at = copy; (at = strstr(at, RENAMED));) {
        const char *name = at + strlen(RENAMED);
        name += strspn(name, "0123456789");
        memmove(at, name, strlen(name) + 1);
    }
    return copy;
}

void shader_warn(struct shader *shader, const struct token *token, const char *sentence)
{
    compilation_warn(shader->compilation,
                     arena_print(shader->arena, "%s:%u: warning: %s", token->file, token->line,
                                 rewrite_restore_names(shader->arena, sentence)));
}

// Lists the types such as `fixed` that the shader declares as names, which is legal outside Unity.
static const char *find_taken_types(struct shader *shader)
{
    const char *taken = "";
    FOR_EACH_TOKEN (token, shader->tokens) {
        if (after_prefix(token->text, "fixed") && syntax_shape(token) &&
            syntax_is_declared(token) && token_in(token->next, "; , = [ : )") &&
            !token_in(token, taken)) {
            taken = arena_print(shader->arena, "%s %s", taken, token->text);
        }
    }
    return taken;
}

static void respell_type(struct arena *arena, struct token *token, const char *shape)
{
    struct text scalar = {token->text, (size_t)(shape - token->text)};
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        if (text_is(scalar, scalars[i].scalar)) {
            token->text = arena_print(arena, "%s%s", scalars[i].replacement, shape);
        }
    }
}

static void respell_unsigned(struct arena *arena, struct token *token)
{
    struct token *type = token->next;
    const char *shape = syntax_shape(type);
    token->text = arena_print(arena, "uint%s", shape ? shape : "");
    if (shape) {
        token_remove((struct span){type, type});
    }
}

// To Slang the suffix h means 16 bits, and l or a value from 2^31 up means 64. Direct3D uses 32.
static void respell_number(struct arena *arena, struct token *token)
{
    char *suffix;
    uint64_t value = strtoull(token->text, &suffix, 0);
    size_t last = strlen(token->text) - 1;
    bool is_plain = !*suffix || strcasecmp(suffix, "l") == 0;
    bool is_negated = token_is(token->previous, "-") && !syntax_infix_precedence(token->previous);
    if (is_plain && is_negated && value == (uint64_t)INT32_MAX + 1) {
        token->text = "2147483648u";
        token_insert_before(arena, token, "(int)");
    } else if (value <= UINT32_MAX &&
               (is_plain || strcasecmp(suffix, "ul") == 0 || strcasecmp(suffix, "lu") == 0)) {
        token->text = arena_print(arena, "%.*s%s", (int)(suffix - token->text), token->text,
                                  !is_plain || value > INT32_MAX ? "u" : "");
    } else if (tolower((unsigned char)token->text[last]) == 'h') {
        token->text = arena_print(arena, "%.*sf", (int)last, token->text);
    }
}

// Registers are dropped: resources bind by name, and t0 and u0 would fall on one binding.
static struct token *drop_register(struct token *colon)
{
    struct token *before = colon->previous;
    token_remove((struct span){colon, syntax_matching(colon->next->next)});
    return before;
}

// Whether it is a matrix type that declares something, and does not say how it is stored.
static bool takes_default_order(const struct token *token)
{
    const char *shape = syntax_shape(token);
    return ((shape && strchr(shape, 'x')) || token_is(token, "matrix")) &&
           (token->next->kind == TOKEN_WORD || token_is(token->next, "<")) &&
           !token_in(token->previous, "row_major column_major");
}

// Slang has no #pragma pack_matrix, so each matrix declared under it gets its own `row_major`.
static enum status apply_matrix_order(struct shader *shader, struct error *error)
{
    bool is_row_major = false;
    for (struct token *token = shader->tokens->next; token->kind; token = token->next) {
        if (token_is(token, "pack_matrix") && token_is(token->next, "(")) {
            is_row_major = token_is(token->next->next, "row_major");
            struct token *last = syntax_matching(token->next);
            token_remove((struct span){token, last});
            token = last;
        } else if (token_is(token, "{") && token_is(token->previous, ")")) {
            token = syntax_matching(token);
        } else if (is_row_major && token_is(token->previous, "<") && syntax_shape(token) &&
                   strchr(syntax_shape(token), 'x')) {
            return token_error(token, error,
                               "under #pragma pack_matrix, put a buffer's matrix in a struct");
        } else if (is_row_major && takes_default_order(token) &&
                   !token_is(token->next->next, "(") && !token_in(token->previous, "( ,")) {
            token_insert_before(shader->arena, token, "row_major");
        }
    }
    return STATUS_OK;
}

enum status rewrite_spellings(struct shader *shader, struct error *error)
{
    struct arena *arena = shader->arena;
    const char *taken = find_taken_types(shader);
    FOR_EACH_TOKEN (token, shader->tokens) {
        const char *shape = syntax_shape(token);
        if (token->kind == TOKEN_PUNCTUATOR && !isgraph((unsigned char)token->text[0])) {
            return token_error(token, error,
                               "byte 0x%02x is not ASCII text, and is outside a comment",
                               (unsigned char)token->text[0]);
        }
        if (token->kind == TOKEN_PUNCTUATOR && strchr("#\\\"'$`@", token->text[0])) {
            return token_error(token, error, "stray %s", token->text);
        }
        if (token->kind == TOKEN_NUMBER) {
            respell_number(arena, token);
        } else if (shape && !token_in(token, taken)) {
            respell_type(arena, token, shape);
        } else if (token_is(token, "unsigned")) {
            respell_unsigned(arena, token);
        } else if (token_is(token, ":") && token_is(token->next, "register") &&
                   token_is(token->next->next, "(")) {
            token = drop_register(token);
        } else if (token_is(token->previous, "[") && strcasecmp(token->text, "numthreads") == 0 &&
                   token_is(token->next, "(")) {
            token->text = "numthreads";
        } else if (token->kind == TOKEN_WORD &&
                   (after_prefix(token->text, "__") || token_in(token, SLANG_WORDS))) {
            token->text = arena_print(arena, RENAMED "%s", token->text);
        }
    }
    return apply_matrix_order(shader, error);
}
