"""Liu et al.'s generator on the Twitter URL corpus; a variant for each row of their Table 3.

paraphrase-rl train --config=twitter:pnet_all --config.data.dir=DATA --workdir=runs/twitter
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base


def get_config(variants: str = "") -> ConfigDict:
    config = base.generator()
    config.text.buckets = (12, 14, 16, 18)
    return base.apply_variants(config, base.GENERATOR_VARIANTS, variants)
