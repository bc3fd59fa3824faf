from frace.cli import main

main()
