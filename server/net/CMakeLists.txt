target_sources(engine PRIVATE
    acceptor.c connection.c gate.c inbox.c listener.c outbox.c pulse.c reply.c)
