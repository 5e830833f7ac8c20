"""Chat models from configs, and sampling from them."""
