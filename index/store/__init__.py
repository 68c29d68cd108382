"""The store: `mirror.db`, the public truth, and `private.db`, which only its owner reads."""
