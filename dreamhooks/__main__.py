from dreamhooks._bootstrap import main

main()
