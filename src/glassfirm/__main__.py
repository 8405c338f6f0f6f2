from glassfirm.cli import main

main()
