// TIFF and BigTIFF, by libtiff.
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <tiffio.h>

#include "client/cli/formats/format.h"
#include "client/cli/formats/orientation.h"
#include "client/cli/formats/raster.h"
#include "client/cli/support/diagnostic.h"

struct source {
    const struct contents *file;
    uint64_t position;
    bool is_cut;      // libtiff asked for bytes past the end
    bool has_failed;  // it complained, perhaps only of a tag that does not matter
    char reason[256]; // its first complaint
};

struct page {
    uint32_t width, height;
    uint16_t bits, channels, sample_format, photometric, planar, compression;
};

// A strip or a tile: of all channels, or of one if they lie in planes.
struct block {
    uint32_t x, y, width, height;
    uint16_t first_channel, channels;
    uint8_t *samples;
};

static bool is_tiff(const struct contents *file)
{
    static const char *const magic[] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; i < COUNT_OF(magic) && file->bytes.count >= 4; i++) {
        if (memcmp(file->bytes.items, magic[i], 4) == 0) {
            return true;
        }
    }
    return false;
}

static tmsize_t source_read(thandle_t handle, void *target, tmsize_t size)
{
    struct source *source = handle;
    size_t count = format_copy_bytes(source->file, source->position, target, (size_t)size);
    source->position += count;
    source->is_cut |= count < (size_t)size;
    return (tmsize_t)count;
}

static toff_t source_size(thandle_t handle)
{
    return ((struct source *)handle)->file->bytes.count;
}

static toff_t source_seek(thandle_t handle, toff_t offset, int whence)
{
    struct source *source = handle;
    toff_t end = source_size(handle);
    source->position = offset + (whence == SEEK_SET   ? 0
                                 : whence == SEEK_CUR ? source->position
                                                      : end);
    return source->position;
}

static int source_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

// Returning 1 keeps libtiff from printing.
__attribute__((format(printf, 4, 0))) static int
on_error(TIFF *tiff, void *handle, const char *module, const char *format, va_list arguments)
{
    (void)tiff;
    (void)module;
    struct source *source = handle;
    if (!source->has_failed) {
        vsnprintf(source->reason, sizeof source->reason, format, arguments);
    }
    source->has_failed = true;
    return 1;
}

// Most warnings are about unknown tags, but libjpeg's mean that it made up pixels.
__attribute__((format(printf, 4, 0))) static int
on_warning(TIFF *tiff, void *handle, const char *module, const char *format, va_list arguments)
{
    bool is_damage = module && strcmp(module, "JPEGLib") == 0;
    return is_damage ? on_error(tiff, handle, module, format, arguments) : 1;
}

static enum status refuse(const struct source *source, struct error *error)
{
    return source->is_cut ? error_set(error, STATUS_INVALID, "the file is cut short")
                          : error_set(error, STATUS_INVALID,
                                      "the TIFF file is damaged or unusual: %s", source->reason);
}

// Thumbnails, overviews and masks do not count as pages.
static enum status find_page(TIFF *tiff, const struct source *source, struct error *error)
{
    const struct read_options *options = &source->file->options;
    uint32_t wanted = MAX(options->page, 1);
    uint32_t pages = 0;
    tdir_t found = 0;
    do {
        uint32_t kind = 0;
        TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
        if (!(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) && ++pages == wanted) {
            found = TIFFCurrentDirectory(tiff);
        }
    } while (TIFFReadDirectory(tiff));

    if (wanted > MAX(pages, 1) || (pages > 1 && !options->page && options->wants_depth)) {
        return error_set(error, STATUS_INVALID,
                         "it has %" PRIu32 " page%s; give --page a number from 1 to %" PRIu32,
                         pages, pages == 1 ? "" : "s", pages);
    }
    if (pages > 1 && !options->page) {
        diagnostic_print("%s: reading the first of %" PRIu32 " pages", source->file->name, pages);
    }
    return TIFFSetDirectory(tiff, found) ? STATUS_OK : refuse(source, error);
}

static struct page describe_page(TIFF *tiff)
{
    struct page page = {.photometric = PHOTOMETRIC_MINISBLACK};
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page.height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page.photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &page.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &page.channels);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &page.sample_format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &page.planar);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &page.compression);
    return page;
}

static enum status find_type(const struct page *page, enum scalar *type, struct error *error)
{
    static const char kinds[] = {[SAMPLEFORMAT_UINT] = 'u',
                                 [SAMPLEFORMAT_INT] = 'i',
                                 [SAMPLEFORMAT_IEEEFP] = 'f',
                                 [SAMPLEFORMAT_VOID] = 'u'};
    for (*type = SCALAR_INT8; *type <= SCALAR_FLOAT64; ++*type) {
        if (page->sample_format < COUNT_OF(kinds) &&
            number_kind(*type) == kinds[page->sample_format] &&
            8 * scalar_size(*type) == page->bits) {
            return STATUS_OK;
        }
    }
    return error_set(error, STATUS_UNSUPPORTED,
                     "its samples have %d bits%s; save them as real numbers of 8, 16, 32 or 64",
                     page->bits, page->sample_format < COUNT_OF(kinds) ? "" : " and are complex");
}

static void place_block(const struct block *block, struct ndarray *picture)
{
    size_t size = picture->element.size;
    size_t pixel_bytes = ndarray_channels(picture) * size;
    uint64_t width = picture->shape.size[1];
    uint64_t columns = MIN(block->width, width - block->x);
    uint64_t rows = MIN(block->height, picture->shape.size[0] - block->y);
    for (uint64_t row = 0; row < rows; row++) {
        const uint8_t *from = block->samples + row * block->width * block->channels * size;
        uint8_t *to = picture->data + ((block->y + row) * width + block->x) * pixel_bytes;
        if (block->channels * size == pixel_bytes) {
            memcpy(to, from, columns * pixel_bytes);
            continue;
        }
        for (uint64_t x = 0; x < columns; x++) {
            memcpy(to + x * pixel_bytes + block->first_channel * size, from + x * size, size);
        }
    }
}

static bool read_plane(TIFF *tiff, const struct page *page, struct block *block,
                       struct ndarray *picture)
{
    uint16_t plane = block->first_channel;
    for (block->y = 0; block->y < page->height; block->y += block->height) {
        for (block->x = 0; block->x < page->width; block->x += block->width) {
            tmsize_t size =
                TIFFIsTiled(tiff)
                    ? TIFFReadTile(tiff, block->samples, block->x, block->y, 0, plane)
                    : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, block->y, plane),
                                           block->samples, -1);
            if (size < 0) {
                return false;
            }
            place_block(block, picture);
        }
    }
    return true;
}

static enum status read_samples(TIFF *tiff, const struct page *page, struct block block,
                                struct ndarray *picture, struct error *error)
{
    enum scalar type = SCALAR_UINT8;
    struct ndarray scratch = {0};
    block.channels = page->planar == PLANARCONFIG_SEPARATE ? 1 : page->channels;
    if (find_type(page, &type, error) ||
        raster_create(picture, type, page->width, page->height, page->channels, error) ||
        raster_create(&scratch, type, block.width, block.height, block.channels, error)) {
        goto done;
    }
    tmsize_t block_bytes = TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    if ((size_t)block_bytes != ndarray_bytes(&scratch)) {
        error_set(error, STATUS_UNSUPPORTED, "it is a volume; save one slice of it");
        goto done;
    }
    block.samples = scratch.data;
    for (; block.first_channel < page->channels; block.first_channel += block.channels) {
        if (!read_plane(tiff, page, &block, picture)) {
            refuse(TIFFClientdata(tiff), error);
            break;
        }
    }
done:
    ndarray_free(&scratch);
    return error->status;
}

// libtiff turns palettes, YCbCr, CMYK and packed or inverted grey into RGBA of 8 bits.
static enum status read_colours(TIFF *tiff, const struct page *page, struct ndarray *picture,
                                struct error *error)
{
    if (raster_create(picture, SCALAR_UINT8, page->width, page->height, 4, error)) {
        return error->status;
    }
    uint16_t as_stored;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ORIENTATION, &as_stored);
    if (!TIFFReadRGBAImageOriented(tiff, page->width, page->height, (uint32_t *)picture->data,
                                   as_stored, true)) {
        return refuse(TIFFClientdata(tiff), error);
    }
    if (page->channels == 1 && page->photometric != PHOTOMETRIC_PALETTE) {
        raster_keep_channel(picture, 0);
    }
    return STATUS_OK;
}

static enum status read_page(TIFF *tiff, struct source *source, struct ndarray *picture,
                             struct error *error)
{
    struct page page = describe_page(tiff);
    struct block block = {.width = page.width};
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &block.width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &block.height);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &block.height);
        block.height = MIN(block.height, page.height);
    }
    if (raster_check_size(page.width, page.height, error) ||
        raster_check_size(block.width, block.height, error)) {
        return error->status;
    }
    // Samples of more than 8 bits are measurements, however they are meant to be shown.
    bool is_wide = page.bits > 8;
    bool is_plain =
        page.photometric == PHOTOMETRIC_MINISBLACK || page.photometric == PHOTOMETRIC_RGB;
    if (page.photometric == PHOTOMETRIC_MINISWHITE) {
        diagnostic_print("%s: it is marked min-is-white; %s", source->file->name,
                         is_wide ? "its values are read as stored" : "white is read as 255");
    }
    source->has_failed = source->is_cut = false;
    if (is_wide || (is_plain && page.bits == 8)) {
        read_samples(tiff, &page, block, picture, error);
    } else {
        read_colours(tiff, &page, picture, error);
    }
    if (error->status || source->has_failed) {
        return refuse(source, error);
    }
    bool is_lossy = page.compression == COMPRESSION_JPEG || page.compression == COMPRESSION_OJPEG ||
                    page.compression == COMPRESSION_WEBP;
    if (is_lossy && format_wants_grey(source->file)) {
        raster_drop_colour_noise(picture);
    }
    return STATUS_OK;
}

static enum status read_tiff(struct contents *file, struct ndarray *array, struct error *error)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) {
        return error_no_memory(error);
    }
    struct source source = {.file = file};
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, &source);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, &source);
    // Opened to read, and unmapped, it never calls the function that stands in for writing.
    TIFF *tiff = TIFFClientOpenExt(file->name, "rm", &source, source_read, source_read, source_seek,
                                   source_close, source_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!tiff) {
        return refuse(&source, error);
    }
    if (find_page(tiff, &source, error) == STATUS_OK) {
        uint16_t orientation = 0;
        TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
        read_page(tiff, &source, array, error);
        orientation_apply(file, orientation, array, error);
    }
    TIFFClose(tiff);
    return error->status;
}

const struct format format_tiff = {.matches = is_tiff, .read = read_tiff};
