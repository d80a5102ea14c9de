// The rewrites that make preprocessed HLSL mean to Slang what it means to Direct3D.
#pragma once

#include "server/compile/common/compilation.h"
#include "server/compile/hlsl/token.h"

// A renamed identifier has this prefix, and perhaps digits, before the user's name.
#define RENAMED "kiln__"

// The counter of buffer X is a buffer with this before X's name.
#define COUNTER_OF "__kiln_counter_"

struct hlsl_resource {
    const char *name;
    const char *type;    // such as "RWTexture2D"
    const char *element; // such as "float2"
    struct token *end;   // of its declaration
    bool has_counter;
};

struct shader {
    struct compilation *compilation;
    struct arena *arena;
    struct token *tokens;
    const char *entry; // the kernel's function, as Slang is to know it

    // Found by rewrite_declarations.
    ARRAY(struct hlsl_resource) resources;
    ARRAY(struct token *) functions; // the name in each definition
    string_list structs;
    string_list host_names;    // of every resource, cbuffer and parameter
    bool has_struct_parameter; // only Slang can name such a parameter's members
    bool has_byte_buffer;
};

// The rewrites of the whole shader, in the order that they run.
enum status rewrite_spellings(struct shader *shader, struct error *error);
enum status rewrite_declarations(struct shader *shader, struct error *error);
enum status rewrite_constants(struct shader *shader, struct error *error);
enum status rewrite_bodies(struct shader *shader, struct error *error);

// Hides float literals from Slang's constant folding, except where a constant may be required.
void rewrite_literals(struct shader *shader, struct span span);

// If `first` is a swizzle, merges into it any swizzles that follow.
void rewrite_swizzles(struct shader *shader, struct token *first);

// If Slang's `message` at `token` is about a vector or matrix that Direct3D would truncate
// implicitly, makes the truncation explicit. Returns whether it did.
bool rewrite_truncation(struct shader *shader, struct token *token, const char *message);

// Whether the shader defines a function of this name.
bool shader_defines(const struct shader *shader, const char *name);

void shader_warn(struct shader *shader, const struct token *token, const char *sentence);

// A copy of `text` with the names as the user wrote them.
const char *rewrite_restore_names(struct arena *arena, const char *text);
