from argbest.cli import main

main()
