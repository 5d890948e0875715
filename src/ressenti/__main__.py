from ressenti.cli.main import main

main()
