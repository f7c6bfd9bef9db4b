from graphparse.cli.main import main

main()
