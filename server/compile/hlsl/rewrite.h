// The rewrites that make preprocessed HLSL mean to Slang what it means to Direct3D.
#pragma once

#include "server/compile/compilation.h"
#include "server/compile/hlsl/token.h"

// A name that has to change gets this and any digits before it. Users see it without them.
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
    bool has_struct_parameter; // whose members' names only Slang can give
    bool has_byte_buffer;
};

// In the order that they run.
enum status rewrite_words(struct shader *shader, struct error *error);
enum status rewrite_declarations(struct shader *shader, struct error *error);
enum status rewrite_constants(struct shader *shader, struct error *error);
enum status rewrite_bodies(struct shader *shader, struct error *error);

// Hides the float literals from Slang's folding, but for those that may have to be constant.
void rewrite_literals(struct shader *shader, struct span span);

// If `first` is a swizzle, joins to it any that follow.
void rewrite_swizzles(struct shader *shader, struct token *first);

// Cuts a vector or matrix down, as Direct3D does by itself, if that is what Slang's message at
// `token` is about. Returns whether it did.
bool rewrite_truncation(struct shader *shader, struct token *token, const char *message);

// Whether it has a function of this name.
bool shader_defines(const struct shader *shader, const char *name);

void shader_warn(struct shader *shader, const struct token *token, const char *sentence);

// A copy of `text` with the names as the user wrote them.
const char *rewrite_restore_names(struct arena *arena, const char *text);
