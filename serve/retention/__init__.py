"""Retention schedules, answered live from a records database that never enters the mirror."""
