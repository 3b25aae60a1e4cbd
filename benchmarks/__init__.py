"""Speed, measured beside OpenNMT-py and PyTorch. `make bench` runs it."""
