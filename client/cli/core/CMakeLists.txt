target_sources(kiln PRIVATE
    command.c command_line.c connect.c help.c owner.c report.c)
