"""`sheaf doctor`: checks of an installation, and of a deployed server from outside."""
