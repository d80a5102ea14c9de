// Fuzzes the include scanner, the HLSL front end, and the passes over what that makes.
//
// An input is a shader, and after a NUL the file that every #include leads to.
#include "client/lib/shader/include_scan.h"
#include "tests/fuzz/compile.h"
#include "tests/fuzz/fuzz.h"

static void write_file(struct writer *writer, const char *name, struct text source)
{
    struct text include;
    size_t count = 0;
    for (struct include_scan scan = include_scan_begin(source); include_scan_next(&scan, &include);
         count++) {
        assert(include.data >= source.data);
        assert(include.data + include.size <= source.data + source.size);
    }
    writer_map(writer, 3);
    writer_field_string(writer, "name", name);
    writer_string(writer, "text");
    writer_text(writer, source);
    writer_field_map(writer, "includes", count);
    for (struct include_scan scan = include_scan_begin(source);
         include_scan_next(&scan, &include);) {
        // What starts with a capital is left to the compiler's own, such as UnityCG.cginc.
        bool is_embedded = include.size && *include.data >= 'A' && *include.data <= 'Z';
        writer_text(writer, is_embedded ? text_of("?") : include);
        writer_uint(writer, 1);
    }
}

// The word after the first "#pragma kernel", since a file may have several.
static struct text first_kernel(struct text source)
{
    static const char pragma[] = "#pragma kernel ";
    const char *found = memmem(source.data, source.size, pragma, strlen(pragma));
    struct text name = {found ? found + strlen(pragma) : source.data, 0};
    while (found && name.data + name.size < source.data + source.size &&
           name.data[name.size] > ' ') {
        name.size++;
    }
    return name;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text shader = {(const char *)data, strnlen((const char *)data, size)};
    size_t rest = shader.size < size ? shader.size + 1 : size;

    struct writer request = {0};
    writer_map(&request, 4);
    writer_field_string(&request, "language", "hlsl");
    writer_string(&request, "entry");
    writer_text(&request, first_kernel(shader));
    writer_field_map(&request, "defines", 1);
    writer_field_string(&request, "GIVEN", "(1 + 2)");
    writer_field_array(&request, "files", 2);
    write_file(&request, "shader.compute", shader);
    write_file(&request, "included.hlsl", (struct text){shader.data + rest, size - rest});
    fuzz_compile(size % 16 ? FRAME_KERNEL : FRAME_ENTRIES, &request, true);
    return 0;
}
