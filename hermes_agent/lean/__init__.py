"""Claims to theorems, and the processes that check them."""
