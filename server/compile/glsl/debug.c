// printf, assert and line numbers in GLSL.
#include "server/compile/glsl/debug.h"

#include <regex.h>

#include "server/compile/common/debug_calls.h"
#include "server/spirv/binary.h"

// A byte that is not ASCII becomes this, and a letter from 'A' on for each half of it.
#define ESCAPE '\x7f'

// Whether the shader mentions a name, and does not declare it itself.
static bool wants_macro(const struct compilation *compilation, const char *name)
{
    const char *pattern =
        arena_print(compilation->arena, "(define|void|bool|int|float)[ \t]+%s[^A-Za-z0-9_]", name);
    bool is_mentioned = false;
    bool is_declared = false;
    for (size_t i = 0; i < compilation->request.files.count && !is_declared; i++) {
        struct text text = compilation->request.files.items[i].text;
        regex_t declaration;
        if (text.size && memmem(text.data, text.size, name, strlen(name)) &&
            regcomp(&declaration, pattern, REG_EXTENDED | REG_NOSUB) == 0) {
            const char *string = arena_print(compilation->arena, "%.*s", (int)text.size, text.data);
            is_mentioned = true;
            is_declared = regexec(&declaration, string, 0, NULL, 0) == 0;
            regfree(&declaration);
        }
    }
    return is_mentioned && !is_declared;
}

// shaderc makes a #define line of each, so a second line in a macro's text can be any directive.
void glsl_configure_debugging(const struct compilation *compilation,
                              shaderc_compile_options_t options)
{
#define WITH_EXTENSION "\n#extension GL_EXT_debug_printf : enable"
    static const struct {
        const char *name, *head, *text;
    } macros[] = {
        {"KILN", "KILN", "1"},
        {"printf", "printf", "debugPrintfEXT" WITH_EXTENSION},
        {"assert", "assert(condition)",
         "if (condition) {} else debugPrintfEXT(\"" ASSERTION_PREFIX "\")" WITH_EXTENSION},
    };
    shaderc_compile_options_set_generate_debug_info(options);
    for (size_t i = 0; i < COUNT_OF(macros); i++) {
        if (wants_macro(compilation, macros[i].name)) {
            shaderc_compile_options_add_macro_definition(options, macros[i].head,
                                                         strlen(macros[i].head), macros[i].text,
                                                         strlen(macros[i].text));
        }
    }
}

// A format is taken to be the rest of the line on which a call's first string starts.
struct text glsl_escape_formats(struct arena *arena, struct text source)
{
    char *escaped = arena_allocate(arena, source.size + 1, 3);
    size_t size = 0;
    bool is_in_call = false;
    bool is_in_format = false;
    for (size_t i = 0; i < source.size; i++) {
        uint8_t byte = (uint8_t)source.data[i];
        is_in_call |= source.size - i > 5 && memcmp(source.data + i, "rintf", 5) == 0;
        if (byte == '"' && is_in_call) {
            is_in_format = true;
        } else if (byte == '\n' && is_in_format) {
            is_in_call = is_in_format = false;
        } else if (byte == '#' && !is_in_format) {
            is_in_call = false; // the next string may be an #include's
        }
        if (is_in_format && byte >= ESCAPE) {
            escaped[size++] = ESCAPE;
            escaped[size++] = (char)('A' + byte / 16);
            byte = 'A' + byte % 16;
        }
        escaped[size++] = (char)byte;
    }
    return (struct text){escaped, size};
}

// Works in place on an OpString, and returns its new size in words.
static size_t restore_string(uint32_t *words)
{
    char *start = (char *)(words + 2);
    char *to = start;
    ((char *)(words + (words[0] >> SpvWordCountShift)))[-1] = '\0'; // even if it is garbled
    for (const char *from = start; *from; from++) {
        bool is_escape = from[0] == ESCAPE && from[1] && from[2];
        *to++ = (char)(is_escape ? (from[1] - 'A') * 16 + (from[2] - 'A') : *from);
        from += is_escape ? 2 : 0;
    }
    size_t length = (size_t)(to - start);
    memset(to, 0, sizeof *words - length % sizeof *words);
    size_t size = 3 + length / sizeof *words;
    words[0] = (uint32_t)size << SpvWordCountShift | SpvOpString;
    return size;
}

struct text glsl_restore_formats(struct arena *arena, shaderc_compilation_result_t result)
{
    size_t count = shaderc_result_get_length(result) / sizeof(uint32_t);
    const char *bytes = shaderc_result_get_bytes(result);
    uint32_t *words = arena_allocate(arena, count + 1, sizeof *words);
    memcpy(words, bytes, HEADER_WORDS * sizeof *words);
    size_t kept = HEADER_WORDS;
    for (size_t at = HEADER_WORDS, size = 1; at < count && size; at += size) {
        uint32_t head;
        memcpy(&head, bytes + at * sizeof head, sizeof head);
        SpvOp op = head & SpvOpCodeMask;
        size = head >> SpvWordCountShift;
        if (op != SpvOpSource && op != SpvOpSourceContinued && op != SpvOpModuleProcessed) {
            memcpy(words + kept, bytes + at * sizeof head, size * sizeof head);
            kept += op == SpvOpString ? restore_string(words + kept) : size;
        }
    }
    return (struct text){(const char *)words, kept * sizeof *words};
}
