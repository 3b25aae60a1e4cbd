import sys

from paraphrase_rl.cli.main import main

sys.exit(main())
