"""`python -m sunbae` is `sunbae`."""

if __name__ == "__main__":
    from sunbae.cli import run

    run()
