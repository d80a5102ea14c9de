// Adds printf and the sanitizer's checks to a kernel. docs/debugging.md says what they find, and
// layout.h how the kernel hands that to the engine.
//
// This adds up to two storage buffers after the kernel's own bindings: one for printing, and then
// the shadow buffer. `compilation->debug` describes them, as a map:
//   formats    [{text, arguments}]: `arguments` is [[type, count]]. Empty if the kernel never
//   prints sanitizer  nil, or a map:
//     sites        [{kind, file, line, subject, message, resource, line_bit, others}]. With no
//                  `kind`, it says that something was not checked. The last three are for a race:
//                  see struct check_site in resource/instrumentation.h
//     notes        sentences on what cannot be checked in any dispatch
//     resources    [{shape, header_cells, element_cells, sampled}]. Two with the same shape can
//                  share cells; 0 is for one that has none
//     group_words  that each group takes in the shadow buffer
//     finds_races  whether that check is on
#pragma once

#include "server/compile/common/compilation.h"

// Needs indices that are not clamped yet, and variables that are not zeroed yet.
pass pass_instrument;
