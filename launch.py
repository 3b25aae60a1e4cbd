"""`python launch.py COMMAND` is `paraphrase-rl COMMAND`, without installing the package."""

import sys

from paraphrase_rl.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
