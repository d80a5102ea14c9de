// Chooses among the named channels of an OpenEXR file: each is rated, and the best must be alone.
#include "client/cli/formats/channels.h"

#include <strings.h>

// From the least likely to hold depth to the most.
enum rating {
    RATING_NONE,
    RATING_RED,     // R
    RATING_LONE,    // the only channel besides alpha
    RATING_RELATED, // Denoising Depth.Z
    RATING_NAMED,   // Depth.V, ViewLayer.Depth.Z, left.Z
    RATING_EXACT,   // Z, or just what was asked for
};

static const char *leaf_of(const struct channel *channel)
{
    const char *dot = strrchr(channel->name, '.');
    return dot ? dot + 1 : channel->name;
}

// The channel of the same layer that is called `leaf`, or NULL.
static const struct channel *sibling(const struct channels *channels, const struct channel *channel,
                                     const char *leaf)
{
    size_t layer_size = (size_t)(leaf_of(channel) - channel->name);
    for (size_t i = 0; i < channels->list.count; i++) {
        const struct channel *other = &channels->list.items[i];
        if (other->part == channel->part && strncmp(other->name, channel->name, layer_size) == 0 &&
            strcasecmp(other->name + layer_size, leaf) == 0) {
            return other;
        }
    }
    return NULL;
}

// Whether `words` are some of the name's dotted parts, whole, in any letter case.
static bool has_words(const char *name, const char *words)
{
    size_t size = strlen(words);
    for (const char *next = name; *next; next++) {
        if ((next == name || next[-1] == '.') && strncasecmp(next, words, size) == 0 &&
            (next[size] == '.' || next[size] == '\0')) {
            return true;
        }
    }
    return false;
}

// Of a layer's channels, the one that stands for it: Z of XYZ, R of RGB, or its only one.
static bool is_main_channel(const struct channels *channels, const struct channel *channel)
{
    static const char *const main_names[] = {"Z", "V", "R", "red", "Y"};
    for (size_t i = 0; i < COUNT_OF(main_names); i++) {
        const struct channel *main_channel = sibling(channels, channel, main_names[i]);
        if (main_channel) {
            return main_channel == channel;
        }
    }
    return true;
}

static enum rating rate_as_asked(const struct channels *channels, const struct channel *channel,
                                 const char *asked)
{
    if (strcmp(channel->name, asked) == 0) {
        return RATING_EXACT;
    }
    if (!has_words(channel->name, asked)) {
        return RATING_NONE;
    }
    // A layer's name picks its main channel, unless that is one component of a vector.
    bool is_leaf = strcasecmp(leaf_of(channel), asked) == 0;
    bool is_main = is_main_channel(channels, channel) && !sibling(channels, channel, "X");
    return is_leaf || is_main ? RATING_NAMED : RATING_RELATED;
}

static enum rating rate_as_depth(const struct channels *channels, const struct channel *channel)
{
    const char *name = channel->name;
    const char *leaf = leaf_of(channel);
    bool is_main = is_main_channel(channels, channel);
    if (strcasestr(leaf, "depth") || (is_main && strcasestr(name, "depth"))) {
        return has_words(name, "depth") ? RATING_NAMED : RATING_RELATED;
    }
    // Beside an X, a Z is part of a normal or a position.
    if (is_main && has_words(name, "Z") && !sibling(channels, channel, "X")) {
        return leaf == name ? RATING_EXACT : RATING_NAMED;
    }
    const struct channel *alpha = sibling(channels, channel, "A");
    size_t count = channels->list.count;
    if (count == 1 || (count == 2 && alpha && alpha != channel)) {
        return RATING_LONE;
    }
    bool is_whole_picture = leaf == name || count <= SELECTION_MOST;
    return is_whole_picture && strcasecmp(leaf, "R") == 0 ? RATING_RED : RATING_NONE;
}

static enum rating rate(const struct channels *channels, size_t index, const char *asked)
{
    const struct channel *channel = &channels->list.items[index];
    return asked ? rate_as_asked(channels, channel, asked) : rate_as_depth(channels, channel);
}

static enum status list_choices(const struct channels *channels, const char *asked,
                                enum rating best, struct error *error)
{
    char names[sizeof error->message * 3 / 4] = "";
    size_t size = 0;
    for (size_t i = 0; i < channels->list.count && size < sizeof names; i++) {
        if (rate(channels, i, asked) == best) {
            size += (size_t)snprintf(names + size, sizeof names - size, "%s%s", size ? ", " : "",
                                     channels->list.items[i].name);
        }
    }
    return error_set(error, STATUS_INVALID, "%s %s; give --channel one of: %s%s",
                     best == RATING_NONE ? "no channel is named as" : "several channels could be",
                     asked ? asked : "depth", names, size < sizeof names ? "" : "...");
}

// Takes the plain R, G, B and A, or else those of the combined pass or of the first colour layer.
static bool select_colours(const struct channels *channels, struct selection *selection)
{
    for (size_t i = 0; i < channels->list.count; i++) {
        const struct channel *red = &channels->list.items[i];
        if (strcasecmp(leaf_of(red), "R") != 0) {
            continue;
        }
        struct selection found = {{red}, 1};
        for (const char *next = "GBA"; *next; next++) {
            found.channels[found.count] = sibling(channels, red, (char[]){*next, '\0'});
            if (!found.channels[found.count]) {
                break;
            }
            found.count++;
        }
        if (!selection->count || leaf_of(red) == red->name || has_words(red->name, "Combined")) {
            *selection = found;
        }
    }
    return selection->count;
}

enum status channels_select(const struct channels *channels, const struct read_options *options,
                            struct selection *selection, struct error *error)
{
    *selection = (struct selection){0};
    if (!options->channel && !options->wants_depth && select_colours(channels, selection)) {
        return STATUS_OK;
    }
    enum rating best = RATING_NONE;
    size_t ties = 0;
    for (size_t i = 0; i < channels->list.count; i++) {
        enum rating rating = rate(channels, i, options->channel);
        ties += rating == best;
        if (rating > best) {
            *selection = (struct selection){{&channels->list.items[i]}, 1};
            best = rating;
            ties = 0;
        }
    }
    return best == RATING_NONE || ties ? list_choices(channels, options->channel, best, error)
                                       : STATUS_OK;
}
