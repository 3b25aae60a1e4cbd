"""Liu et al.'s generator on Quora; a variant for each row of their Table 2.

paraphrase-rl train --config=quora:pnet_all --config.data.dir=DATA --workdir=runs/quora
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base


def get_config(variants: str = "") -> ConfigDict:
    return base.apply_variants(base.generator(), base.GENERATOR_VARIANTS, variants)
