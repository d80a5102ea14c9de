// The build turns each file into a list of its bytes.
#include "server/compile/hlsl/preprocess/embedded.h"

static const char support[] = {
#include "HLSLSupport.cginc.inc"
};

static const char unity[] = {
#include "UnityCG.cginc.inc"
};

static const char variables[] = {
#include "UnityShaderVariables.cginc.inc"
};

const struct source_file embedded_headers[EMBEDDED_HEADERS] = {
    {"HLSLSupport.cginc", {support, sizeof support}},
    {"UnityCG.cginc", {unity, sizeof unity}},
    {"UnityShaderVariables.cginc", {variables, sizeof variables}},
};

bool embedded_is_named(const char *file)
{
    for (size_t i = 0; i < EMBEDDED_HEADERS; i++) {
        if (file == embedded_headers[i].name) {
            return true;
        }
    }
    return false;
}
