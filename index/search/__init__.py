"""The search index: derived from the store, disposable, and caught up by whoever is free."""
