// Merges a swizzle of a swizzle into one, since Slang drops a write through two.
#include "server/compile/hlsl/rewrite.h"
#include "server/compile/hlsl/syntax.h"

// The component that a swizzle's letter picks, or -1.
static int component_of(char letter)
{
    static const char letters[] = "xyzwrgba";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? (int)(found - letters) % 4 : -1;
}

// A word that the shader also uses by itself may be a struct's member.
static bool is_swizzle(const struct shader *shader, const struct token *word, bool may_be_member)
{
    size_t length = strlen(word->text);
    if (!token_is(word->previous, ".") || length > 4 || strspn(word->text, "xyzwrgba") != length) {
        return false;
    }
    FOR_EACH_TOKEN (token, shader->tokens) {
        if (may_be_member && token_is(token, word->text) && !token_is(token->previous, ".")) {
            return false;
        }
    }
    return length > 0;
}

// Rewrites an assigned `.first.x` as `.first[0]`, which is right for a swizzle or a member.
static void index_assigned_component(struct shader *shader, struct token *first)
{
    struct token *dot = first->next;
    while (token_is(dot, ")")) {
        dot = dot->next;
    }
    struct token *letter = dot->next;
    if (strlen(first->text) > 1 && is_swizzle(shader, first, false) && strlen(letter->text) == 1 &&
        is_swizzle(shader, letter, false) &&
        (syntax_precedence(letter->next) == PRECEDENCE_ASSIGN || token_in(letter->next, "++ --"))) {
        token_insert_before(shader->arena, dot,
                            arena_print(shader->arena, "[%d]", component_of(letter->text[0])));
        token_remove((struct span){dot, letter});
    }
}

void rewrite_swizzles(struct shader *shader, struct token *first)
{
    while (token_is(first->next, ".") && is_swizzle(shader, first->next->next, false) &&
           is_swizzle(shader, first, true)) {
        struct token *second = first->next->next;
        char *joined = arena_print(shader->arena, "%s", second->text);
        for (char *letter = joined; *letter; letter++) {
            if (component_of(*letter) >= (int)strlen(first->text)) {
                return; // for Slang to report
            }
            *letter = first->text[component_of(*letter)];
        }
        first->text = joined;
        token_remove((struct span){first->next, second});
    }
    index_assigned_component(shader, first);
}
