"""The one training loop, with its state, checkpoints, sharding and logs."""
