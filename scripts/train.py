"""`relex train` as a script, for `accelerate launch scripts/train.py DATA --output DIR`."""

import sys

from modeling_relex.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
