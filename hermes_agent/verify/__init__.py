"""The step graph, and the tool and file checker that run it."""
