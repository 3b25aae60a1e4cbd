"""The Hugging Face hub, and its weights under our names."""
