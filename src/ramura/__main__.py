from ramura.cli.main import main

main()
