"""Likelihood, rewards, REINFORCE and GradNorm. Pure."""
