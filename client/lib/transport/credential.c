// Finds the token: as text, else in the given file, else in that of $KILN_TOKEN_FILE.
#include "client/lib/transport/credential.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LARGEST_FILE_BYTES = 4096 // a token, and any white space that an editor may have added
};

static enum status explain_missing(const char *path, struct error *error)
{
    // Error messages quote the path, so a token given in its place is refused first.
    if (strstr(path, "kiln1_")) {
        return error_set(error, STATUS_DENIED,
                         "the token file's name looks like a token: put the token in a file, and "
                         "give that file's name");
    }
    return error_errno(error, STATUS_DENIED, "cannot open the token file '%s'", path);
}

static enum status load_file(const char *path, struct token *token, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return explain_missing(path, error);
    }
    setvbuf(file, NULL, _IONBF, 0); // leaves no copy that cannot be wiped
    char text[LARGEST_FILE_BYTES + 1];
    size_t size = fread(text, 1, sizeof text, file);
    if (ferror(file)) {
        error_errno(error, STATUS_DENIED, "cannot read it");
    } else if (size > LARGEST_FILE_BYTES) {
        error_set(error, STATUS_DENIED, "not a token: it has over %d bytes", LARGEST_FILE_BYTES);
    } else {
        token_parse((struct text){text, size}, token, error);
    }
    explicit_bzero(text, sizeof text);
    fclose(file);
    return error_within(error, "the token file '%s'", path);
}

enum status credential_load(const kiln_connect_desc *desc, struct token *token, struct error *error)
{
    if (desc->token) {
        return token_parse(text_of(desc->token), token, error);
    }
    const char *path = desc->token_file ? desc->token_file : secure_getenv("KILN_TOKEN_FILE");
    if (!path || !path[0]) {
        return error_set(error, STATUS_DENIED,
                         "TCP needs a token: make one with `kiln token new NAME` on the daemon's "
                         "machine, save it in a file, and set KILN_TOKEN_FILE to that");
    }
    return load_file(path, token, error);
}
