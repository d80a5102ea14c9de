// What the "draw" built-in and its callers must agree on.
#pragma once

enum {
    DRAW_FRAMING_BYTES =
        48 // of its argument `framing`, which shaders/render/draw_fit.comp lays out
};
