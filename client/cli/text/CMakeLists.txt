target_sources(cli_data PRIVATE cells.c numeral.c sheet.c sheet_headings.c)
