"""Runs the command line for `python -m sunbae`."""

if __name__ == "__main__":
    from sunbae.cli import run

    run()
