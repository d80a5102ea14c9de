// Fuzzes the passes over SPIR-V, and the rewrite for bundles that follows them. An input is a
// module.
//
// The passes see only valid modules, and few stay valid when arbitrary bytes change. So the
// mutations here keep the instructions whole.
#include <spirv/unified1/spirv.h>

#include "server/spirv/binary.h"
#include "tests/fuzz/compile.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_WORDS = 1 << 14,
    // The validator allocates for every id that the header allows, which would take all the time.
    MOST_IDS = 1 << 14,
};

static uint32_t length_of(uint32_t first_word)
{
    return first_word >> SpvWordCountShift;
}

static void change_operand(uint32_t *operand, uint32_t id_bound, uint64_t *random)
{
    static const uint32_t edges[] = {
        0, 1, 2, 3, 4, 8, 16, 64, 255, 65535, 65536, 1U << 30, INT32_MAX, 1U << 31, UINT32_MAX,
    };
    switch (fuzz_pick(random, 4)) {
    case 0:
        *operand = edges[fuzz_pick(random, COUNT_OF(edges))];
        break;
    case 1:
        *operand = fuzz_pick(random, (size_t)id_bound + 1);
        break;
    case 2:
        *operand += fuzz_pick(random, 9) - 4;
        break;
    default:
        LLVMFuzzerMutate((uint8_t *)operand, sizeof *operand, sizeof *operand);
    }
}

// Returns the module's new size in words. `words` has room for the instruction to be doubled.
static size_t change_instruction(uint32_t *words, size_t count, size_t at, uint64_t *random)
{
    uint32_t length = length_of(words[at]);
    switch (fuzz_pick(random, 10)) {
    case 0:
        memmove(words + at, words + at + length, (count - at - length) * sizeof *words);
        return count - length;
    case 1:
        memmove(words + at + length, words + at, (count - at) * sizeof *words);
        change_operand(&words[at + length - 1], words[HEADER_ID_BOUND], random);
        return count + length;
    case 2:
        words[at] += fuzz_pick(random, 9) - 4; // related operations have neighbouring codes
        return count;
    default:
        change_operand(&words[at + length - 1 - fuzz_pick(random, length > 1 ? length - 1 : 1)],
                       words[HEADER_ID_BOUND], random);
        return count;
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static uint32_t words[2 * MOST_WORDS];
    size_t count = size / sizeof *words;
    if (count > MOST_WORDS) {
        return LLVMFuzzerMutate(data, size, most);
    }
    memcpy(words, data, size);

    uint64_t random = seed;
    size_t chosen = 0;
    for (size_t at = HEADER_WORDS, seen = 1;
         at < count && length_of(words[at]) && length_of(words[at]) <= count - at;
         at += length_of(words[at])) {
        chosen = fuzz_pick(&random, seen++) ? chosen : at;
    }
    if (!chosen || fuzz_pick(&random, 32) == 0) {
        return LLVMFuzzerMutate(data, size, most);
    }
    size_t changed = change_instruction(words, count, chosen, &random) * sizeof *words;
    if (changed > most) {
        return size;
    }
    memcpy(data, words, changed);
    return changed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t header[HEADER_WORDS] = {0};
    memcpy(header, data, size < sizeof header ? size : sizeof header);
    if (header[0] == SpvMagicNumber && header[HEADER_ID_BOUND] > MOST_IDS) {
        return 0;
    }
    struct writer request = {0};
    writer_map(&request, 3);
    writer_field_string(&request, "language", "spirv");
    writer_field_string(&request, "sanitize", header[HEADER_ID_BOUND] % 3 ? "" : "all");
    writer_field_array(&request, "files", 1);
    writer_map(&request, 2);
    writer_field_string(&request, "name", "shader.spv");
    writer_string(&request, "text");
    writer_binary(&request, data, size);
    fuzz_compile(FRAME_KERNEL, &request, header[HEADER_ID_BOUND] % 4 != 0);
    return 0;
}
