// Writes a scanned tile out.

layout(binding = 1) writeonly buffer OutputWords
{
    uint output_words[];
};
layout(binding = 1) writeonly buffer OutputVectors
{
    uvec4 output_vectors[];
};

void store_tile(uint word_count, uint prefix)
{
    unrolled_for (uint i = 0; i < VECTORS; i++) {
        uvec4 sums = add(vectors[i], prefix);
        if (tile_is_whole(word_count)) {
            output_vectors[input_index(i)] = sums;
            continue;
        }
        unrolled_for (uint j = 0; j < 4; j++) {
            if (4 * input_index(i) + j < word_count) {
                output_words[4 * input_index(i) + j] = sums[j];
            }
        }
    }
}
