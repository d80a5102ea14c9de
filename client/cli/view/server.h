// Serves the page and answers its requests, all under a path that is a random token.
//
// The page asks for each picture when it is ready for one, so a slow browser skips frames and holds
// nothing up. It posts JSON:
//   frame    {after?, source?, first?, count?, mip?, camera?}. The reply is 204 if the scene's
//            revision is still `after`. Otherwise it is a little-endian uint32, that many bytes of
//            JSON with the scene's state, and the source's bytes.
//   command  {action, control?, value?}, where the action is play, pause, step, reset, set or
//            rate.
#pragma once

#include <event2/event.h>

#include "client/cli/view/scene.h"

enum {
    SERVER_TOKEN_DIGITS = 32
};

struct server {
    struct scene *scene;
    struct evhttp *http;
    char token[SERVER_TOKEN_DIGITS + 1];
};

// Listens on HOST:PORT, where port 0 is any free one, and prints the page's URL. Close the server
// in any case.
enum status server_open(struct server *server, struct event_base *loop, struct scene *scene,
                        const char *address);
void server_close(struct server *server);
