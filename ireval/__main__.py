"""`python -m ireval` is the `ireval` command."""

from ireval.cli import main

if __name__ == "__main__":
    main()
