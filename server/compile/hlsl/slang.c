// Calls Slang through the C functions that it exports. Its header is C++, so the few that are used
// are declared here.
#include "server/compile/hlsl/slang.h"

#include "server/spirv/binary.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

enum {
    SLANG_LANGUAGE_HLSL = 2,
    SLANG_STAGE_COMPUTE = 6,
    SLANG_FAILED = -1, // any negative result is a failure
};

// An ISlangBlob.
struct blob {
    const struct {
        void *query_interface, *add_reference;
        uint32_t (*release)(struct blob *);
        const void *(*data)(struct blob *);
        size_t (*size)(struct blob *);
    } * methods;
};

#define SLANG_FUNCTIONS(X)                                                                         \
    X(void *, spCreateSession, const char *)                                                       \
    X(void *, spCreateCompileRequest, void *)                                                      \
    X(void, spDestroyCompileRequest, void *)                                                       \
    X(void, spSetFileSystem, void *, void *)                                                       \
    X(int32_t, spProcessCommandLineArguments, void *, const char *const *, int)                    \
    X(int, spAddTranslationUnit, void *, int, const char *)                                        \
    X(void, spAddTranslationUnitSourceStringSpan, void *, int, const char *, const char *,         \
      const char *)                                                                                \
    X(int, spAddEntryPoint, void *, int, const char *, uint32_t)                                   \
    X(int32_t, spCompile, void *)                                                                  \
    X(const char *, spGetDiagnosticOutput, void *)                                                 \
    X(int32_t, spGetTargetCodeBlob, void *, int, struct blob **)

// The session takes most of a compilation's time to make, so it lasts as long as the process.
static struct {
#define X(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    SLANG_FUNCTIONS(X)
#undef X
    void *session;
} slang;

static const char *const options[] = {
    "-target",
    "spirv",
    "-O0", // the driver optimises
    "-fvk-use-dx-layout",
    "-matrix-layout-column-major",
    "-disable-short-circuit",
    "-fspv-reflect", // its decorations tell append buffers from consume buffers
    "-enable-machine-readable-diagnostics",
    "-preserve-params", // last, since it is optional
};

// An ISlangFileSystem that has no files.

static int32_t return_failure(void *self, const void *wanted, void **result)
{
    (void)self;
    (void)wanted;
    *result = NULL;
    return SLANG_FAILED;
}

static uint32_t count_references(void *self)
{
    (void)self;
    return 1;
}

static void *cast_to_nothing(void *self, const void *interface)
{
    (void)self;
    (void)interface;
    return NULL;
}

static const struct file_system_methods {
    int32_t (*query_interface)(void *, const void *, void **);
    uint32_t (*add_reference)(void *);
    uint32_t (*release)(void *);
    void *(*cast_as)(void *, const void *);
    int32_t (*load_file)(void *, const void *, void **);
} no_file_methods = {return_failure, count_references, count_references, cast_to_nothing,
                     return_failure};

static const struct file_system_methods *no_files = &no_file_methods;

enum status slang_load(struct error *error)
{
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
        return error_errno(error, STATUS_SYSTEM, "the compiler cannot find its own program");
    }
    char path[PATH_MAX + sizeof KILN_SLANG_LIBRARY];
    snprintf(path, sizeof path, "%.*s/" KILN_SLANG_LIBRARY, (int)(strrchr(program, '/') - program),
             program);
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    bool is_whole = library != NULL;
#define X(result, name, ...) is_whole = is_whole && (*(void **)&slang.name = dlsym(library, #name));
    SLANG_FUNCTIONS(X)
#undef X
    if (!is_whole) {
        return error_set(error, STATUS_UNSUPPORTED, "HLSL needs Slang, which does not load: %s",
                         dlerror());
    }
    return STATUS_OK;
}

// Copies the SPIR-V, with HLSL as its source language: older validators do not know Slang's value.
static struct text copy_code(struct arena *arena, const void *code, size_t size)
{
    size_t count = size / sizeof(uint32_t);
    uint32_t *words = memcpy(arena_allocate(arena, count + 1, sizeof *words), code, size);
    for (size_t i = HEADER_WORDS; i < count && words[i] >> SpvWordCountShift;
         i += words[i] >> SpvWordCountShift) {
        if ((words[i] & SpvOpCodeMask) == SpvOpSource) {
            words[i + 1] = SpvSourceLanguageHLSL;
        }
    }
    return (struct text){(const char *)words, size};
}

enum status slang_compile(struct arena *arena, const struct slang_input *input,
                          struct slang_result *result, struct error *error)
{
    if (!slang.session && slang.spGetTargetCodeBlob) {
        slang.session = slang.spCreateSession(NULL);
    }
    void *request = slang.session ? slang.spCreateCompileRequest(slang.session) : NULL;
    if (!request) {
        return error_set(error, STATUS_SYSTEM, "Slang does not start");
    }
    slang.spSetFileSystem(request, (void *)&no_files);
    int count = (int)COUNT_OF(options) - !input->keeps_unused;
    bool compiled = slang.spProcessCommandLineArguments(request, options, count) >= 0;
    if (compiled) {
        int unit = slang.spAddTranslationUnit(request, SLANG_LANGUAGE_HLSL, "kernel");
        slang.spAddTranslationUnitSourceStringSpan(request, unit, "prelude", input->prelude.data,
                                                   input->prelude.data + input->prelude.size);
        slang.spAddTranslationUnitSourceStringSpan(request, unit, SLANG_SOURCE, input->source.data,
                                                   input->source.data + input->source.size);
        slang.spAddEntryPoint(request, unit, input->entry, SLANG_STAGE_COMPUTE);
        compiled = slang.spCompile(request) >= 0;
    }
    const char *log = slang.spGetDiagnosticOutput(request);
    *result = (struct slang_result){.log = arena_print(arena, "%s", log ? log : "")};
    struct blob *code = NULL;
    if (compiled && slang.spGetTargetCodeBlob(request, 0, &code) >= 0 && code) {
        result->spirv = copy_code(arena, code->methods->data(code), code->methods->size(code));
        code->methods->release(code);
    }
    slang.spDestroyCompileRequest(request);
    return STATUS_OK;
}
