// Finds the token that a TCP connection is to use.
#pragma once

#include <kiln/kiln.h>

#include "proto/token.h"

// Any failure is STATUS_DENIED, and no message quotes the token.
enum status credential_load(const kiln_connect_desc *desc, struct token *token,
                            struct error *error);
