from medeval_lib.cli import main

main()
