// JPEG pictures, by libjpeg-turbo.
#include <setjmp.h>

#include "client/cli/formats/format.h"
#include "client/cli/formats/orientation.h"
#include "client/cli/formats/raster.h"

// These need <stdio.h> first, and then this order.
#include <jpeglib.h>

#include <jerror.h>

struct decoder {
    struct jpeg_decompress_struct jpeg; // first, so that the handlers can find the rest
    struct jpeg_error_mgr handlers;
    jmp_buf escape;
    uint32_t orientation;
    struct error *error;
};

// libjpeg cannot go on after an error, so its handler must not return.
static void on_error(j_common_ptr jpeg)
{
    struct decoder *decoder = (struct decoder *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JWRN_JPEG_EOF) {
        error_set(decoder->error, STATUS_INVALID, "the file is cut short");
    } else {
        error_set(decoder->error, STATUS_INVALID, "the JPEG file is damaged or unusual: %s",
                  message);
    }
    longjmp(decoder->escape, 1);
}

// Missing or corrupt pixels are only a warning to libjpeg, which fills them in with grey.
static void on_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    bool in_header = ((struct decoder *)jpeg)->jpeg.input_scan_number == 0;
    bool is_harmless = code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
                       (code == JWRN_EXTRANEOUS_DATA && in_header);
    if (level < 0 && !is_harmless) {
        on_error(jpeg);
    }
}

static uint32_t find_orientation(const struct jpeg_decompress_struct *jpeg)
{
    static const char header[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        if (marker->data_length > sizeof header &&
            memcmp(marker->data, header, sizeof header) == 0) {
            return orientation_of_exif(marker->data + sizeof header,
                                       marker->data_length - sizeof header);
        }
    }
    return 0;
}

static enum status decode(struct decoder *decoder, const struct contents *file,
                          struct ndarray *array)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (setjmp(decoder->escape)) {
        return decoder->error->status;
    }
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, file->bytes.items, file->bytes.count);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    decoder->orientation = find_orientation(jpeg);
    if (jpeg->out_color_space != JCS_GRAYSCALE && jpeg->out_color_space != JCS_RGB) {
        return error_set(decoder->error, STATUS_UNSUPPORTED,
                         "its colours are CMYK or the like; save it as grey or RGB");
    }
    size_t channels = (size_t)jpeg->num_components;
    if (raster_create(array, SCALAR_UINT8, jpeg->image_width, jpeg->image_height, channels,
                      decoder->error)) {
        return decoder->error->status;
    }
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = array->data + channels * jpeg->output_width * jpeg->output_scanline;
        jpeg_read_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_decompress(jpeg);
    return STATUS_OK;
}

static enum status read_jpeg(struct contents *file, struct ndarray *array, struct error *error)
{
    struct decoder decoder = {.error = error};
    decoder.jpeg.err = jpeg_std_error(&decoder.handlers);
    decoder.handlers.error_exit = on_error;
    decoder.handlers.emit_message = on_message;
    if (decode(&decoder, file, array) == STATUS_OK && format_wants_grey(file)) {
        raster_drop_colour_noise(array);
    }
    jpeg_destroy_decompress(&decoder.jpeg);
    return orientation_apply(file, decoder.orientation, array, error);
}

const struct format format_jpeg = {.magic = "\xff\xd8\xff", .read = read_jpeg};
