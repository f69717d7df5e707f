from tfdbg_sql.cli import main

main()
