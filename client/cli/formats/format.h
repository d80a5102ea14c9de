// The file formats. Content picks the one to read, and the extension the one to write.
#pragma once

#include "client/cli/text/sheet.h"

// What a file may leave open. Zero is the default.
struct read_options {
    struct sheet_options sheet;
    bool wants_depth;          // rather than colours
    const char *channel;       // read this one alone; of an .npz, this array
    uint32_t page;             // of a TIFF, from 1
    struct extent raw_size;    // of a heightmap, which has no header
    bool big_endian;           // likewise
    bool little_endian;        // of a PGM that breaks its format's rule
    bool auto_orient;          // follow a picture's orientation tag
    struct ndarray *triangles; // if not NULL, it gets a PLY's faces
};

// A whole file in memory. A reader may change the bytes, or take them and leave NULL.
struct contents {
    ARRAY(uint8_t) bytes; // a NUL follows them
    const char *name;     // for notes
    struct read_options options;
};

struct format {
    const char *extension;                        // if it can be written
    const char *magic;                            // what its files begin with
    bool (*matches)(const struct contents *file); // in place of `magic`
    enum status (*read)(struct contents *file, struct ndarray *array, struct error *error);
    // The caller looks for the stream's own errors.
    enum status (*write)(const struct ndarray *array, FILE *stream, struct error *error);
};

extern const struct format format_colmap;
extern const struct format format_csv;
extern const struct format format_exr; // is written by exr_write
extern const struct format format_heightmap;
extern const struct format format_jpeg;
extern const struct format format_mesh;
extern const struct format format_netpbm;
extern const struct format format_npy;
extern const struct format format_npz;
extern const struct format format_pcd;
extern const struct format format_ply;
extern const struct format format_png; // writes only what picture_render makes
extern const struct format format_raw;
extern const struct format format_text;
extern const struct format format_tiff;

// The output format that a path's extension names, in any letter case, or NULL.
const struct format *format_of_path(const char *path);

// Whether the extension is that of a picture which can be read.
bool format_names_picture(const char *path);

// Reads a file or a pipe, or standard input for "-", or one array of an archive for
// "FILE.npz/NAME". Errors name it. Free `array` in any case.
enum status format_read_file(const char *path, struct ndarray *array, struct error *error);

// The same, with every option.
enum status format_read_as(const char *path, const struct read_options *options,
                           struct ndarray *array, struct error *error);

// Whether only a grey picture will do.
bool format_wants_grey(const struct contents *file);

// Copies up to `size` bytes from `offset`, as pread does, and returns how many.
size_t format_copy_bytes(const struct contents *file, uint64_t offset, void *target, size_t size);

// Makes `array` the owner of the file's bytes, with its data at `offset`.
void format_keep_bytes(struct contents *file, size_t offset, struct ndarray *array);
