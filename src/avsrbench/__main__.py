from avsrbench.cli import main

main()
