// Chooses among the named channels of an OpenEXR file.
#pragma once

#include "client/cli/formats/format.h"

enum {
    CHANNEL_NAME_BYTES = 512, // a part's name and a channel's have up to 255 each
    SELECTION_MOST = 4,
};

struct channel {
    char name[CHANNEL_NAME_BYTES]; // such as "ViewLayer.Depth.Z"; a part is the outermost layer
    int part;
    int index; // within the part
};

struct channels {
    ARRAY(struct channel) list;
};

// Channels of one part, in the order that a pixel is to have them.
struct selection {
    const struct channel *channels[SELECTION_MOST];
    size_t count;
};

// Picks the named channel, or the depth, or the colours. If that is ambiguous, lists the choices.
enum status channels_select(const struct channels *channels, const struct read_options *options,
                            struct selection *selection, struct error *error);
