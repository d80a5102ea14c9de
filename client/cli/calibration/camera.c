// Finds cameras in a calibration file. docs/cameras.md lists the names that are looked for.
#include "client/cli/calibration/camera.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "client/cli/calibration/document.h"
#include "client/cli/formats/format.h"

// A skew of less than this share of the focal length moves no pixel by more than a tenth.
#define NEGLIGIBLE_SKEW 1e-4

// Programs state a depth scale as units in a metre, as metres in a unit, or as millimetres in a
// unit. Only a value past this, or past its inverse, is plainly one of the first two.
#define PLAIN_SCALE 100.0

enum {
    LIST_BYTES = 400
};

static const char *const matrix_keys =
    "cameramatrix intrinsicmatrix intrinsics intrinsic k camk mtx";
static const char *const coefficient_keys = "distortioncoefficients distortioncoeffs distcoeffs "
                                            "distcoeff distcoefs distortion dist coeffs d";
static const char *const model_keys = "distortionmodel model cameramodel modeltype type";

// ---- A camera's matrix

// Takes 3x3, 3x4 or 4x4 numbers. Open3D and MATLAB store the transpose, which the zeros give away.
static enum status read_matrix(const double *numbers, size_t count, struct camera *camera,
                               struct error *error)
{
    size_t row = count == 9 ? 3 : 4;
    size_t column = 1;
    if (count != 12 && numbers[2] == 0 && numbers[row + 2] == 0) {
        column = row;
        row = 1;
    }
    const double *top = numbers;
    const double *middle = numbers + row;
    const double *bottom = numbers + 2 * row;
    if (middle[0] != 0 || bottom[0] != 0 || bottom[column] != 0 || bottom[2 * column] != 1) {
        return error_set(error, STATUS_INVALID,
                         "its matrix is not a camera's, whose rows are FX 0 CX, 0 FY CY and 0 0 1");
    }
    if (fabs(top[column]) > NEGLIGIBLE_SKEW * fabs(top[0])) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "its matrix has a skew of %g, which OpenCV's lens model lacks",
                         top[column]);
    }
    const double intrinsics[] = {top[0], middle[column], top[2 * column], middle[2 * column]};
    memcpy(camera->intrinsics, intrinsics, sizeof intrinsics);
    return STATUS_OK;
}

static bool is_intrinsics(size_t count)
{
    return count == 4 || count == 9 || count == 12 || count == 16;
}

static enum status read_intrinsics(const double *numbers, size_t count, struct camera *camera,
                                   struct error *error)
{
    if (count == COUNT_OF(camera->intrinsics)) {
        memcpy(camera->intrinsics, numbers, sizeof camera->intrinsics);
        return STATUS_OK;
    }
    return read_matrix(numbers, count, camera, error);
}

static enum status check_values(const struct camera *camera, struct error *error)
{
    double sum = 0;
    for (size_t i = 0; i < CAMERA_COEFFICIENTS; i++) {
        sum += camera->distortion[i] + camera->intrinsics[i % COUNT_OF(camera->intrinsics)];
    }
    if (!isfinite(sum)) {
        return error_set(error, STATUS_INVALID, "it has a number that is not finite");
    }
    if (camera->intrinsics[0] == 0 || camera->intrinsics[1] == 0) {
        return error_set(error, STATUS_INVALID,
                         "it has a focal length of 0, as a camera does that was never calibrated");
    }
    return error->status;
}

static enum status read_array(const char *path, struct camera *camera, struct error *error)
{
    struct ndarray array;
    if (format_read_file(path, &array, error)) {
        ndarray_free(&array);
        return error->status;
    }
    double numbers[16] = {0};
    uint64_t count = shape_count(&array.shape);
    if (element_is_record(&array.element) || array.kind == NDARRAY_RAW || !is_intrinsics(count)) {
        char text[SHAPE_TEXT_BYTES];
        error_set(error, STATUS_INVALID, "its shape is %s, and a camera's matrix is 3x3",
                  shape_text(&array.shape, text));
    } else {
        for (size_t i = 0; i < count; i++) {
            numbers[i] = number_real(ndarray_type(&array), array.data + i * array.element.size);
        }
        read_intrinsics(numbers, count, camera, error);
        check_values(camera, error);
    }
    ndarray_free(&array);
    return error_within(error, "%s", path);
}

// ---- A camera in a document

struct place {
    const struct document *document;
    const char *group;
    struct error *error;
};

// Gives `fallback` if there is no such key.
static double number_at(const struct place *place, const char *keys, double fallback)
{
    const struct entry *entry = document_find(place->document, place->group, keys);
    if (entry && (entry->numbers.count != 1 || entry->text)) {
        error_set(place->error, STATUS_INVALID, "its '%s' is not a number", entry->key);
        return fallback;
    }
    return entry ? entry->numbers.items[0] : fallback;
}

static bool begins_camera(const struct entry *entry)
{
    return document_name_is(entry->key, "fx") ||
           (document_name_is(entry->key, matrix_keys) && is_intrinsics(entry->numbers.count));
}

static void read_separate_intrinsics(const struct place *place, struct camera *camera)
{
    static const char *const keys[] = {"fx", "fy", "cx ppx", "cy ppy"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!document_find(place->document, place->group, keys[i])) {
            error_set(place->error, STATUS_INVALID, "it has fx, but no %.2s", keys[i]);
        }
        camera->intrinsics[i] = number_at(place, keys[i], 0);
    }
}

static void read_coefficients(const struct place *place, struct camera *camera)
{
    static const char *const keys[] = {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"};
    const struct entry *list = document_find(place->document, place->group, coefficient_keys);
    if (!list || list->numbers.count == 0) {
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            camera->distortion[i] = number_at(place, keys[i], 0);
        }
        return;
    }
    size_t count = list->numbers.count;
    while (count > CAMERA_COEFFICIENTS && list->numbers.items[count - 1] == 0) {
        count--;
    }
    if (list->text || count < CAMERA_FEWEST_COEFFICIENTS || count > CAMERA_COEFFICIENTS) {
        error_set(place->error, STATUS_UNSUPPORTED,
                  "its distortion has %zu numbers, and the lens model takes %d to %d: k1, k2, p1, "
                  "p2, k3, k4, k5, k6",
                  list->numbers.count, CAMERA_FEWEST_COEFFICIENTS, CAMERA_COEFFICIENTS);
        return;
    }
    memcpy(camera->distortion, list->numbers.items, count * sizeof(double));
}

// The lens model that an entry names, or NULL. librealsense's are often saved as its enumeration.
static const char *model_named_by(const struct entry *entry)
{
    static const char *const realsense[] = {"none",   "brownconrady", "brownconrady",
                                            "ftheta", "brownconrady", "kannalabrandt4"};
    double number = entry->numbers.count == 1 ? entry->numbers.items[0] : -1;
    if (document_name_is(entry->key, "fisheyemodel")) {
        return number > 0 ? "fisheye" : NULL;
    }
    if (document_name_is(entry->key, "model") && number >= 0 && number < (int)COUNT_OF(realsense)) {
        return realsense[(size_t)number];
    }
    return document_name_is(entry->key, model_keys) ? entry->text : NULL;
}

static bool has_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts)) {
        parts++;
    }
    return *parts != NULL;
}

// "model" and "type" may as well be the device's, so under those keys only known words are refused.
static void check_model(const struct place *place)
{
    static const char *const fisheyes[] = {"fisheye", "equidistant", "kannala",
                                           "ftheta",  "omni",        NULL};
    static const char *const supported[] = {"plumbbob", "rational", "radtan", "radialtangential",
                                            "brown",    "opencv",   "none",   NULL};
    for (size_t i = 0; i < place->document->entries.count; i++) {
        const struct entry *entry = &place->document->entries.items[i];
        const char *model = strcmp(entry->group, place->group) == 0 ? model_named_by(entry) : NULL;
        if (model && model[0] &&
            (has_any(model, fisheyes) ||
             (document_name_is(entry->key, "distortionmodel") && !has_any(model, supported)))) {
            error_set(place->error, STATUS_UNSUPPORTED,
                      "its lens model is '%s', and only OpenCV's pinhole model with radial and "
                      "tangential distortion can be undone; rectify the images first",
                      model);
        }
    }
}

static void read_size(const struct place *place, struct camera *camera)
{
    double size[] = {number_at(place, "width imagewidth w", 0),
                     number_at(place, "height imageheight h", 0)};
    const struct entry *pair = document_find(place->document, place->group, "resolution imagesize");
    if (pair && pair->numbers.count == COUNT_OF(size)) {
        memcpy(size, pair->numbers.items, sizeof size);
    }
    if (size[0] >= 1 && size[0] <= UINT32_MAX && size[1] >= 1 && size[1] <= UINT32_MAX) {
        camera->width = (uint32_t)size[0];
        camera->height = (uint32_t)size[1];
    }
}

static enum status read_camera(const struct place *place, const struct entry *first,
                               struct camera *camera)
{
    struct error *error = place->error;
    snprintf(camera->name, sizeof camera->name, "%s", first->group);
    if (document_name_is(first->key, "fx")) {
        read_separate_intrinsics(place, camera);
    } else if (first->text) {
        error_set(error, STATUS_INVALID, "its matrix has '%s', which is no number", first->text);
    } else {
        read_intrinsics(first->numbers.items, first->numbers.count, camera, error);
    }
    check_model(place);
    read_coefficients(place, camera);
    read_size(place, camera);
    return check_values(camera, error);
}

// ---- Choosing among a document's cameras

struct candidates {
    size_t count;
    const struct entry *firsts[CALIBRATION_MOST_CAMERAS];
};

static enum status find_candidates(const struct document *document, struct candidates *found,
                                   struct error *error)
{
    for (size_t i = 0; i < document->entries.count; i++) {
        const struct entry *entry = &document->entries.items[i];
        bool is_new = begins_camera(entry);
        for (size_t k = 0; is_new && k < found->count; k++) {
            is_new = strcmp(found->firsts[k]->group, entry->group) != 0;
        }
        if (is_new && found->count == CALIBRATION_MOST_CAMERAS) {
            return error_set(error, STATUS_OVER_LIMIT, "it has more than %d cameras",
                             CALIBRATION_MOST_CAMERAS);
        }
        if (is_new) {
            found->firsts[found->count++] = entry;
        }
    }
    if (found->count == 0) {
        return error_set(error, STATUS_INVALID,
                         "it has no camera: neither a 3x3 camera_matrix, intrinsic_matrix or K, "
                         "nor fx, fy, cx and cy");
    }
    return STATUS_OK;
}

// Keeps those whose group has one of the words in it, or is the first word, unless there are none.
static bool narrow(struct candidates *found, const char *const *words, bool whole)
{
    struct candidates kept = {0};
    for (size_t i = 0; i < found->count; i++) {
        const char *group = found->firsts[i]->group;
        if (whole ? strcmp(group, words[0]) == 0 : has_any(group, words)) {
            kept.firsts[kept.count++] = found->firsts[i];
        }
    }
    *found = kept.count ? kept : *found;
    return kept.count > 0;
}

static void list_add(char list[LIST_BYTES], const char *item)
{
    size_t length = strlen(list);
    snprintf(list + length, LIST_BYTES - length, "%s%s", length ? ", " : "", item);
}

static enum status choose(struct candidates *found, const char *name, enum camera_role role,
                          struct error *error)
{
    static const char *const role_words[][4] = {
        [CAMERA_DEPTH] = {"depth"}, [CAMERA_COLOR] = {"color", "colour", "rgb"}};
    if (!name) {
        narrow(found, role_words[role], false);
        return STATUS_OK;
    }
    char folded[LIST_BYTES];
    snprintf(folded, sizeof folded, "%s", name);
    document_fold(folded);
    const char *const words[] = {folded, NULL};
    if (narrow(found, words, true) || narrow(found, words, false)) {
        return STATUS_OK;
    }
    char list[LIST_BYTES] = "";
    for (size_t i = 0; i < found->count; i++) {
        list_add(list, found->firsts[i]->group);
    }
    return error_set(error, STATUS_NOT_FOUND, "it has no camera named '%s', only: %s", name, list);
}

static double find_depth_scale(const struct document *document)
{
    for (size_t i = 0; i < document->entries.count; i++) {
        const struct entry *entry = &document->entries.items[i];
        if (entry->numbers.count == 1 &&
            document_name_is(entry->key, "depthscale depthunits depthmapfactor")) {
            double value = entry->numbers.items[0];
            value = value < 1 ? 1 / value : value;
            return isfinite(value) && value >= PLAIN_SCALE ? value : 0;
        }
    }
    return 0;
}

static enum status read_cameras(const struct document *document, const struct candidates *found,
                                struct calibration *calibration, struct error *error)
{
    for (size_t i = 0; i < found->count && !error->status; i++) {
        const struct place place = {document, found->firsts[i]->group, error};
        // The RealSense Viewer lists empty slots among its image sizes.
        if (found->count > 1 && number_at(&place, "width", 1) == 0) {
            continue;
        }
        struct camera *camera = &calibration->cameras[calibration->count++];
        read_camera(&place, found->firsts[i], camera);
        if (found->count == 1 && !camera->width) {
            read_size(&(struct place){document, "", error}, camera);
        }
    }
    if (calibration->count == 0) {
        error_set(error, STATUS_INVALID, "all its cameras have a width of 0");
    }
    calibration->depth_scale = find_depth_scale(document);
    return error->status;
}

enum status calibration_read(const char *source, enum camera_role role,
                             struct calibration *calibration, struct error *error)
{
    *calibration = (struct calibration){source};
    const char *mark = access(source, F_OK) == 0 ? NULL : strrchr(source, '#');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)(mark ? (size_t)(mark - source) : strlen(source)),
             source);
    if (!mark && !document_is_at(path)) {
        calibration->count = 1;
        return read_array(path, &calibration->cameras[0], error);
    }
    struct document document;
    if (document_read(path, &document, error) == STATUS_OK) {
        struct candidates found = {0};
        if (!find_candidates(&document, &found, error) &&
            !choose(&found, mark ? mark + 1 : NULL, role, error)) {
            read_cameras(&document, &found, calibration, error);
        }
        error_within(error, "%s", path);
    }
    document_free(&document);
    return error->status;
}

static bool are_alike(const struct camera *a, const struct camera *b)
{
    bool alike = true;
    for (size_t i = 0; i < CAMERA_COEFFICIENTS; i++) {
        size_t k = i % COUNT_OF(a->intrinsics);
        alike &= a->distortion[i] == b->distortion[i] && a->intrinsics[k] == b->intrinsics[k];
    }
    return alike;
}

const struct camera *calibration_pick(const struct calibration *calibration, uint64_t width,
                                      uint64_t height, struct error *error)
{
    const struct camera *picked = NULL;
    char sizes[LIST_BYTES] = "";
    for (size_t i = 0; i < calibration->count; i++) {
        const struct camera *camera = &calibration->cameras[i];
        if (camera->width && (camera->width != width || camera->height != height)) {
            char size[24];
            snprintf(size, sizeof size, "%ux%u", camera->width, camera->height);
            list_add(sizes, size);
        } else if (picked && !are_alike(picked, camera)) {
            error_set(error, STATUS_INVALID,
                      "%s has several cameras, such as '%s' and '%s'; choose one, as in %s#%s",
                      calibration->source, picked->name, camera->name, calibration->source,
                      camera->name);
            return NULL;
        } else {
            picked = camera;
        }
    }
    if (!picked) {
        error_set(error, STATUS_INVALID,
                  "it is %" PRIu64 "x%" PRIu64 ", and the calibration in %s is for %s; give one "
                  "for this size",
                  width, height, calibration->source, sizes);
    }
    return picked;
}
