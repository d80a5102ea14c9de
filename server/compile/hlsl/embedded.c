// The build turns each file into a list of its bytes.
#include "server/compile/hlsl/embedded.h"

static const char support[] = {
#include "HLSLSupport.cginc.inc"
};

static const char unity[] = {
#include "UnityCG.cginc.inc"
};

static const char prelude[] = {
#include "prelude.slang.inc"
};

const struct source_file embedded_headers[EMBEDDED_HEADERS] = {
    {"HLSLSupport.cginc", {support, sizeof support}},
    {"UnityCG.cginc", {unity, sizeof unity}},
};

const struct text embedded_prelude = {prelude, sizeof prelude};
