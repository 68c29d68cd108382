"""The audit trail of calls, and what it adds up to."""
