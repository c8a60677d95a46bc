"""The learner's own tables: reading them, choosing what to model, and writing results."""
