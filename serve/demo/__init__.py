"""An invented archive to try Sheaf on, with no internet."""
