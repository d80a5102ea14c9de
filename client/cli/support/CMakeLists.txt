target_sources(cli_data PRIVATE
    diagnostic.c parse.c pattern.c terminal.c timestamp.c watch.c)
