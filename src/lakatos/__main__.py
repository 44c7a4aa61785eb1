from lakatos.cli import main

main()
