"""Any OAI-PMH repository."""
