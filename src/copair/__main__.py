from copair.cli.main import main

main()
