"""Sending proposals to a catalogue's review queue, under a person's own key."""
