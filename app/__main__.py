from optimistree.app.cli import main

main()
